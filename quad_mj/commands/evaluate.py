"""`quad-mj eval`."""

from pathlib import Path
from typing import Any

from quad_mj import folders
from quad_mj.commands import eval_request, terminal
from quad_mj.errors import QuadError
from quad_mj.runs import Run


def run(
    controller: str, overrides: list[str], out: Path | None, degrade: bool, beside: list[str]
) -> None:
    request = eval_request.make(Run.find(controller), overrides)
    if degrade and request.setpoints:
        raise QuadError("--degrade steps through the benchmark, so it takes no setpoints=FILE")
    from quad_mj.commands.evaluation import Evaluation  # so that a typo is answered at once

    evaluation = Evaluation(request, beside)
    folder = folders.output_folder(out, "eval")
    evaluation.add_rivals(folder)
    if request.setpoints:
        table, rows = evaluation.replay(folder)
    else:
        table, rows = evaluation.benchmark(folder)
    if degrade:
        evaluation.degrade(folder)

    (_, metrics), *others = rows.items()
    described: dict[str, Any] = request.model_dump(mode="json", exclude={"run"})
    Run(folder).write_result("done", metrics=metrics, beside=dict(others), conditions=described)
    table.save(folder / "table")
    terminal.print_table(table)
    print(f"Results and plots: {folder}")
