"""`quad-mj report`."""

from collections.abc import Sequence
from pathlib import Path

from quad_mj.commands import terminal
from quad_mj.common import QuadError
from quad_mj.common.files import output_folder
from quad_mj.reports import report
from quad_mj.reports.comparison import Comparison, compare
from quad_mj.runs.run import Run
from quad_mj.sim.airframe.fit_record import verdict_of
from quad_mj.training.baselines import shipped_runs


def run(folders: Sequence[Path], out: Path | None = None) -> dict[Run, str]:
    """Returns what is wrong with each run that has no result."""
    runs: dict[Path, Run] = {}
    for name in folders:
        if not (found := [*Run.under(name)] if name.is_dir() else [Run.find(name)]):
            raise QuadError(f"{name} holds no run")
        runs |= {each.path.resolve(): each for each in found}
    comparisons, problems = compare(runs.values())
    for comparison in comparisons:
        _add_baselines(comparison)
        crafts = {group.finished[0].mjcf for group in comparison.finished}
        comparison.notes += [str(verdict) for verdict in map(verdict_of, crafts) if verdict]

    # A sweep's own report is rewritten; any other folder must be free.
    own, *others = (folder.resolve() for folder in [*folders, out or folders[0]])
    is_own = others == [own] and own.is_dir() and own not in runs and report.may_write(own)
    target = folders[0] if is_own else output_folder(out, "report")
    report.write(target, comparisons, problems)
    for comparison in comparisons:
        terminal.print_table(comparison.table())
        for note in comparison.notes:
            print(note)
    for each, problem in problems.items():
        print(f"{each.path}: {problem}")
    print(f"Report: {target / 'report.html'}")
    return problems


def _add_baselines(comparison: Comparison) -> None:
    """The shipped ones that apply to every group, and those that evaluations flew."""
    entries = [group.finished[0] for group in comparison.finished]
    by_task = {repr(entry.run.config["task"]): entry for entry in entries}.values()
    if entries and all(each.known_benchmark for each in by_task):
        first, *others = (shipped_runs(each.run) for each in by_task)
        for name, shipped in first.items():
            if all(name in other for other in others):
                given = shipped.result.get("given", "")
                comparison.add_reference(f"shipped {name}", shipped.metrics, given)
    for group in comparison.finished:
        for name, metrics in (result := group.finished[0].result).get("beside", {}).items():
            given = result.get("given_beside", {}).get(name, "")
            comparison.add_reference(f"{name}, beside {group.label}", metrics, given)
