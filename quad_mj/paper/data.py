"""The sweeps behind the paper, and the small part of their runs that is kept."""

import shutil
from pathlib import Path

from quad_mj.common import QuadError
from quad_mj.common.files import ASSETS, read_yaml
from quad_mj.reports.comparison import compare
from quad_mj.reports.groups import Group
from quad_mj.runs.run import Run

COMMITTED = ASSETS / "paper"
KEPT = ("config.yaml", "airframe.xml", "provenance.json", "result.json", "curve.csv")
KEPT_OF_FIRST_SEED = ("controller.json", "pid_tuned.json")
SWEEPS, PRESETS = read_yaml(COMMITTED / "sweeps.yaml").values()


def keep(sweep: Path, target: Path) -> None:
    """Copy what tables and figures need of each run of a sweep."""
    for run in Run.under(sweep):
        folder = target / run.path.relative_to(sweep)
        folder.mkdir(parents=True, exist_ok=True)
        for name in KEPT + KEPT_OF_FIRST_SEED * (run.config["seed"] == 0):
            if (run.path / name).exists():
                shutil.copyfile(run.path / name, folder / name)


class Results:
    """One task's groups of seeds by agent, from the sweeps in a data folder."""

    def __init__(self, data: Path, task: str) -> None:
        self.data, self.task = data, task
        groups = self.groups_of(task, f"{task}_fixed", *PRESETS)
        self.groups = {group.settings["agent.name"]: group for group in groups}

    def groups_of(self, *sweeps: str) -> list[Group]:
        comparisons, problems = compare(r for name in sweeps for r in Run.under(self.data / name))
        if problems:
            raise QuadError("; ".join(f"{run.path}: {text}" for run, text in problems.items()))
        return [g for each in comparisons if each.first.task == self.task for g in each.groups]

    def first_run(self, agent: str) -> Run:
        return self.groups[agent].finished[0].run
