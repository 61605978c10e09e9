"""`quad-mj eval`."""

from functools import partial
from pathlib import Path
from typing import Any

from quad_mj.commands import terminal
from quad_mj.common import QuadError, files
from quad_mj.evaluation.evaluation import Evaluation
from quad_mj.runs.config import changes_of
from quad_mj.training.baselines import left_out


def run(controller: str, overrides: list[str], out: Path | None, degrade: bool, **how: Any) -> None:
    evaluation = Evaluation(controller, changes_of(overrides), **how)
    if degrade and evaluation.benchmark.is_one_flight:
        raise QuadError(f"--degrade needs many drawn crafts, and {evaluation.title} is one flight")
    if degrade and evaluation.benchmark.has_own_conditions:
        raise QuadError("--degrade changes the world about one craft: add airframe=NAME")
    terminal.print_verdict(evaluation.conditions.mjcf)
    for note in evaluation.notes:
        print(note)
    evaluation.metrics  # noqa: B018  (a faulty controller fails before there is a folder)
    folder = files.output_folder(out, "eval")
    evaluation.add_baselines(folder, partial(terminal.progress, unit=evaluation.task.error_unit))
    evaluation.save(folder, ["eval", controller, *overrides])
    if degrade:
        from quad_mj.evaluation import degradation  # matplotlib is slow to import

        degradation.save(evaluation, folder)
    terminal.print_table(evaluation.table())
    for name in evaluation.left_out:
        print(left_out(name))
    print(f"Results and plots: {folder}")
