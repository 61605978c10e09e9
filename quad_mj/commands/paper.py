"""`quad-mj paper`."""

from pathlib import Path

from quad_mj.analysis import style
from quad_mj.commands import sweep, terminal
from quad_mj.common import Interrupted, QuadError, files
from quad_mj.paper import data, figures, tables
from quad_mj.runs import config
from quad_mj.runs.run import Run

MARK = ".paper"  # only a folder that this command made is written over


def run(out: Path | None, quick: bool, presets: bool) -> None:
    if quick and presets:
        raise QuadError("--quick trains nothing, so it takes no --presets")
    folder = out if out and (out / MARK).exists() else files.output_folder(out, "paper")
    (folder / MARK).touch()
    source = data.COMMITTED if quick else _trained(folder, presets)

    (folder / "tables").mkdir(exist_ok=True)
    results = [data.Results(source, task) for task in ("rate", "spiral", "track")]
    for name, table in tables.tables(*results):
        table.save(folder / "tables" / name)
        if name.endswith("summary"):
            terminal.print_table(table)
    for name, figure in figures.drawings(*results):
        style.save(figure, folder / "figures" / name, ("pdf", "png"))
    print(f"Tables and figures: {folder}")


def _trained(folder: Path, presets: bool) -> Path:
    """Run or finish each sweep, and return the folder of their data."""
    for name, words in (data.SWEEPS | data.PRESETS).items():
        runs = folder / "runs" / name
        try:
            if started := list(Run.under(runs)):
                sweep.resume(runs, started)
            elif presets or name not in data.PRESETS:
                sweep.run([*words.split(), f"hydra.sweep.dir={config.quoted(str(runs))}"])
            else:
                runs = data.COMMITTED / name
        except Interrupted as stop:
            raise Interrupted(
                f"Stopped and saved. To go on: quad-mj paper --out {folder}"
            ) from stop
        data.keep(runs, folder / "data" / name)
    return folder / "data"
