"""`quad-mj report`."""

from collections.abc import Sequence
from pathlib import Path

from quad_mj.analysis import report
from quad_mj.analysis.comparison import compare
from quad_mj.commands import terminal
from quad_mj.errors import QuadError
from quad_mj.folders import output_folder
from quad_mj.runs import Run


def run(folders: Sequence[Path], out: Path | None = None) -> dict[Run, str]:
    """Returns what is wrong with each run that has no result."""
    runs: dict[Path, Run] = {}
    for folder in folders:
        if not (found := list(Run.under(folder))):
            raise QuadError(f"{folder} holds no run")
        runs |= {each.path.resolve(): each for each in found}
    comparisons, problems = compare(runs.values())

    # A sweep's own report is rewritten; any other folder must be free.
    own, *others = (folder.resolve() for folder in [*folders, out or folders[0]])
    is_own = others == [own] and own not in runs and report.may_write(own)
    target = folders[0] if is_own else output_folder(out, "report")
    report.write(target, comparisons, problems)
    for comparison in comparisons:
        terminal.print_table(comparison.table())
    for each, problem in problems.items():
        print(f"{each.path}: {problem}")
    print(f"Report: {target / 'report.html'}")
    return problems
