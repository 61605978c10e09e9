"""`quad-mj resume`."""

from pathlib import Path

from quad_mj.common.errors import QuadError
from quad_mj.runs.run import Run


def run(folder: Path, trust_code: bool = False) -> None:
    runs = list(Run.under(folder, trust_code))
    if not runs:
        raise QuadError(f"{folder} holds no run")
    if runs == [Run(folder)]:
        from quad_mj.commands.single import finish_and_show

        finish_and_show(runs[0])
    else:
        from quad_mj.commands import sweep

        sweep.resume(folder, runs)
