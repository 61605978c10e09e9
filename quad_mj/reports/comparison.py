"""Groups of runs that were measured alike, and the tables that set them side by side."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from quad_mj.analysis.statistics import Probability, probability_of_improvement
from quad_mj.analysis.tables import Table, numbers
from quad_mj.reports.groups import Group

Metrics = Mapping[str, float | None]
MOST_PAIRED = 50  # groups, which make 1,225 pairs


@dataclass
class Comparison:
    """Groups that were measured on the same benchmark, airframe, IMU and world."""

    task: str
    benchmark: str
    title: str
    groups: list[Group]
    references: dict[str, Metrics] = field(default_factory=dict)  # baselines, by their labels
    notes: list[str] = field(default_factory=list)

    @cached_property
    def finished(self) -> list[Group]:
        return [group for group in self.groups if group.finished]

    @cached_property
    def headings(self) -> dict[str, str]:
        results = (group.finished[0].result for group in self.finished)
        return {key: text for result in results for key, text in result["headings"].items()}

    @cached_property
    def known_benchmark(self) -> Any:
        """The benchmark, if it is the usual one of a task of ours."""
        usual = self.groups[0].entries[0].usual_benchmark
        return usual if usual and usual.title == self.benchmark else None

    def best(self, count: int) -> list[Group]:
        """Those that validate best, in their own order. An evaluation has no cost, and is kept."""

        def cost(group: Group) -> float:
            return float(np.median([e.result.get("validation_cost", 0) for e in group.finished]))

        chosen = set(sorted(self.finished, key=cost)[:count])
        return [group for group in self.finished if group in chosen]

    def add_reference(self, label: str, metrics: Metrics) -> None:
        """A baseline's row, unless the table shows these very figures already."""
        shown = [entry.metrics for group in self.groups for entry in group.finished]
        if self._cells(metrics) not in map(self._cells, [*shown, *self.references.values()]):
            self.references[label] = metrics

    @cached_property
    def pairs(self) -> list[tuple[Group, Group, dict[str, Probability]]]:
        """For each metric, how likely a seed of the first is to score lower than the second's."""
        return [
            (first, second, {m: _improvement(first, second, m) for m in _shared(first, second)})
            for first, second in itertools.combinations(self.best(MOST_PAIRED), 2)
        ]

    def table(self) -> Table:
        rows: list[list[Any]] = [
            [group.label, len(group.finished), group.failed, *map(group.cell, self.headings)]
            for group in self.groups
        ]
        rows += [[label, 1, 0, *self._cells(metrics)] for label, metrics in self.references.items()]
        return Table(self.title, ["", "seeds", "failed", *self.headings.values()], rows)

    def seeds(self) -> Table:
        rows = {f"{g.label}, seed {e.seed}": e.metrics for g in self.groups for e in g.finished}
        return Table.of_metrics(f"{self.title}: every seed", self.headings, rows)

    def improvement(self) -> Table:
        rows = [
            [f"{first.label} < {second.label}", *(str(found.get(m, "")) for m in self.headings)]
            for first, second, found in self.pairs
        ]
        title = f"{self.title}: probability of improvement"
        return Table(title, ["", *self.headings.values()], rows)

    def _cells(self, metrics: Metrics) -> list[str]:
        return numbers(metrics, self.headings)


def _shared(first: Group, second: Group) -> list[str]:
    return [metric for metric in first.metrics if metric in second.metrics]


def _improvement(first: Group, second: Group, metric: str) -> Probability:
    """A crash is worse than any score."""
    scores = ([np.inf if v is None else v for v in g.values(metric)] for g in (first, second))
    return probability_of_improvement(*scores)
