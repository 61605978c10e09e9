"""Sort runs into comparisons, one for each set of conditions, and those into groups of seeds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np

from quad_mj.analysis.statistics import Estimate, probability_of_improvement
from quad_mj.analysis.tables import Table, numbers
from quad_mj.common import QuadError
from quad_mj.reports.groups import CONDITIONS, Entry, Group, collected, labels, swept_keys
from quad_mj.runs.run import Run
from quad_mj.runs.settings import described, relevant_world

Metrics = Mapping[str, float | None]
MOST_PAIRED = 50  # groups, which make 1,225 pairs


class Comparison:
    """Groups that were measured on the same benchmark, airframe, IMU and world."""

    def __init__(self, benchmark: str, groups: list[Group]) -> None:
        self.benchmark, self.groups, self.first = benchmark, groups, groups[0].entries[0]
        flown_on = f" on {described(self.first.run.config)}"
        self.title = benchmark + flown_on * (not self.first.has_own_conditions)
        self.finished = [group for group in groups if group.finished]
        self.headings = {k: x for g in self.finished for k, x in g.finished[0].headings.items()}
        self.references: dict[str, Metrics] = {}  # baselines, by their labels
        self.notes = [
            f"{group.entries[0].run.path} has the settings and seed of an earlier folder, but "
            f"another result: it stands as version={group.settings['version']}."
            for group in groups
            if group.settings["version"] > 1
        ]
        if len(self.finished) > MOST_PAIRED:
            self.notes.append(f"Only the {MOST_PAIRED} groups that validate best are paired.")
        keys = [key for key in swept_keys(groups) if not key.startswith(CONDITIONS)]
        for group, label in labels(groups, dict.fromkeys(["agent.name", *keys])).items():
            group.label = label
        self.given = {group.label: group.given for group in self.finished}

    def best(self, count: int) -> list[Group]:
        """Those that validate best, in their own order. An evaluation has no cost, and is kept."""

        def cost(group: Group) -> float:
            return float(np.median([e.result.get("validation_cost", 0) for e in group.finished]))

        chosen = set(sorted(self.finished, key=cost)[:count])
        return [group for group in self.finished if group in chosen]

    def add_reference(self, label: str, metrics: Metrics, given: str) -> None:
        """A baseline's row, unless the table shows these very figures already."""
        shown = [entry.metrics for group in self.groups for entry in group.finished]
        if self._cells(metrics) not in map(self._cells, [*shown, *self.references.values()]):
            self.references[label], self.given[label] = metrics, given

    @cached_property
    def pairs(self) -> list[tuple[Group, Group, dict[str, Estimate]]]:
        """For each metric, how likely a seed of the first is to score lower than the second's."""
        found = []
        for a, b in combinations(self.best(MOST_PAIRED), 2):
            shared = (metric for metric in a.metrics if metric in b.metrics)
            chances = {m: probability_of_improvement(a.scores(m), b.scores(m)) for m in shared}
            found.append((a, b, chances))
        return found

    def table(self) -> Table:
        rows: list[list[Any]] = [
            [group.label, len(group.finished), group.failed, *map(group.cell, self.headings)]
            for group in self.groups
        ]
        rows += [[label, 1, 0, *self._cells(metrics)] for label, metrics in self.references.items()]
        table = Table(self.title, ["", "seeds", "failed", *self.headings.values()], rows)
        return table.with_column("given", self.given)

    def seeds(self) -> Table:
        rows = {f"{g.label}, seed {e.seed}": e.metrics for g in self.groups for e in g.finished}
        return Table.of_metrics(f"{self.title}: every seed", self.headings, rows)

    def improvement(self) -> Table:
        def cells(chances: dict[str, Estimate]) -> list[str]:
            form = "{:.2f} [{:.2f}, {:.2f}]"
            return [form.format(*chances[key]) if key in chances else "" for key in self.headings]

        rows = [[f"{a.label} < {b.label}", *cells(chances)] for a, b, chances in self.pairs]
        title = f"{self.title}: probability of improvement"
        return Table(title, ["", *self.headings.values()], rows)

    def _cells(self, metrics: Metrics) -> list[str]:
        return numbers(metrics, self.headings)


def compare(runs: Iterable[Run]) -> tuple[list[Comparison], dict[Run, str]]:
    """The comparisons, and what is wrong with each run that has no result."""
    entries, problems = _read_all(runs)
    titles = {entry.task: entry.benchmark for entry in entries if entry.benchmark}
    trained = {entry.agent for entry in entries if not entry.is_evaluation}
    sections: dict[Any, dict[str, list[Entry]]] = defaultdict(lambda: defaultdict(list))
    for entry in entries:
        if entry.is_evaluation and entry.agent in trained:
            entry.settings["agent.name"] += " (eval)"
        benchmark, config = entry.benchmark or titles.get(entry.task, entry.task), entry.run.config
        conditions = entry.task, entry.mjcf, repr(config["imu"]), relevant_world(config)
        own = sorted(item for item in entry.settings.items() if not item[0].startswith(CONDITIONS))
        sections[benchmark, entry.has_own_conditions or conditions][repr(own)].append(entry)
    comparisons = [
        Comparison(benchmark, [group for alike in each.values() for group in _versions(alike)])
        for (benchmark, _), each in sections.items()
    ]
    uses = Counter(comparison.title for comparison in comparisons)
    for number, comparison in enumerate(comparisons, 1):  # two airframe files can have one name
        comparison.title += f" ({number})" * (uses[comparison.title] > 1)
    return comparisons, problems


def _read_all(runs: Iterable[Run]) -> tuple[list[Entry], dict[Run, str]]:
    entries, problems = [], {}
    for run in runs:
        try:
            entries.append(entry := Entry(run))
        except QuadError as error:
            problems[run] = f"unreadable: {error}"
            continue
        if not entry.done:
            status = entry.result["status"].replace("running", "not finished")
            problems[run] = ": ".join(filter(None, [status, entry.result.get("error")]))
    return entries, problems


def _versions(entries: list[Entry]) -> Iterator[Group]:
    """The same settings and seed give another result after the code was edited: a new version."""
    results: dict[int, list[Metrics]] = defaultdict(list)  # each seed's, in their order
    for entry in entries:
        if entry.done and entry.metrics not in results[entry.seed]:
            results[entry.seed].append(entry.metrics)
    versions = collected(entries, lambda x: results[x.seed].index(x.metrics) if x.done else 0)
    return (Group(own[0].settings | {"version": n + 1}, own) for n, own in versions.items())
