"""Fly generalists on the unseen crafts in the robust world, beside controllers that know them."""

import argparse
from collections.abc import Mapping
from pathlib import Path

from benchmarks import pages
from benchmarks.generalist import rivals, studies, tables
from quad_mj.common import QuadError
from quad_mj.runs.run import Run
from quad_mj.tasks.track.generalist_benchmark import GeneralistBenchmark

PAGE = "generalist-results.md"
PARTS = ("rivals", "adapting", "map", "settling", "chatter", "video")


def labelled(names: list[str], by_seed: bool) -> dict[str, Run]:
    runs = {}
    for name in names:
        task = (run := Run.find(name)).settings.task
        if not isinstance(task.benchmark(), GeneralistBenchmark):
            raise QuadError(f"{name} is no generalist")
        kind = "generalist" + "_reactive" * run.config["task"]["reactive"]
        label = f"{kind}, seed {run.config['seed']}"
        runs[label if by_seed and label not in runs else name] = run
    return runs


def study(runs: Mapping[str, Run], parts: list[str], page: str | None, pictures: Path) -> None:
    """The pictures are of the first run."""
    from benchmarks.generalist import figures, video
    from quad_mj.analysis.style import save

    label, first = next(iter(runs.items()))
    if "rivals" in parts:
        flown = {label: tables.per_craft(run, "robust") for label, run in runs.items()}
        pages.show(tables.unseen(flown), page, "unseen")
        pages.show(tables.stock(flown), page, "stock")
        print(*tables.failures(flown), sep="\n")
        save(figures.beside_mpc(flown[label], rivals.kept()["mpc"]), pictures / "generalist_crafts")
    if "adapting" in parts:
        distances, dt = studies.after_events(first), first.controller().dt
        pages.show(tables.events(distances, dt), page, "events")
        save(figures.adapting(distances, dt), pictures / "generalist_adapting")
    if "map" in parts:
        save(figures.failure_map(studies.over_thrust_and_lag(first)), pictures / "generalist_map")
    if "settling" in parts:
        pages.show(tables.settling(runs), page, "settling")
    if "chatter" in parts:
        pages.show(tables.cruiser(runs), page, "cruiser")
    if "video" in parts:
        pictures.mkdir(parents=True, exist_ok=True)
        video.write(studies.rough(first), pictures / "generalist_throws.gif")
    print(f"Pictures are in {pictures}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.generalist", description=__doc__)
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a run folder, or a shipped name")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--docs", action="store_true", help=f"update docs/{PAGE} and its pictures")
    asked = parser.parse_args()
    folder = pages.DOCS / "pictures" if asked.docs else Path("outputs", "generalist_study")
    try:
        study(labelled(asked.runs, asked.docs), asked.only, PAGE if asked.docs else None, folder)
    except QuadError as error:
        parser.error(str(error))
