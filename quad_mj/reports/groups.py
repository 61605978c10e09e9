"""Runs that differ in their seed alone, and the settings that tell such groups apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from quad_mj.analysis.statistics import Estimate, estimates
from quad_mj.analysis.tables import number
from quad_mj.common import QuadError
from quad_mj.runs.run import Run

CONDITIONS = ("airframe.", "imu.", "world.")


def is_count(metric: str) -> bool:
    """Counts are summed over the seeds: an IQM would drop the one seed that crashed."""
    return metric.endswith(("crashes", "failures", "_lost"))


@dataclass(frozen=True)
class Entry:
    """A run or an evaluation, read once."""

    run: Run
    result: dict[str, Any]
    mjcf: str

    @property
    def task(self) -> str:
        return str(self.run.config["task"]["name"])

    @property
    def agent(self) -> str:
        return str(self.run.config["agent"]["name"])

    @property
    def seed(self) -> int:
        return int(self.run.config["seed"])

    @property
    def is_evaluation(self) -> bool:
        return "beside" in self.result

    @property
    def done(self) -> bool:
        return bool(self.result["status"] == "done")

    @property
    def metrics(self) -> dict[str, float | None]:
        return dict(self.result["metrics"])

    @cached_property
    def usual_benchmark(self) -> Any:
        """Of its task, unless that is outside code or names a file that is gone."""
        with suppress(QuadError):
            return (task := self.run.known_task) and task.benchmark()
        return None

    @property
    def benchmark(self) -> str | None:
        """The title. An unfinished run has not saved it."""
        return self.result.get("benchmark") or getattr(self.usual_benchmark, "title", None)

    @cached_property
    def curve(self) -> dict[str, np.ndarray]:
        return self.run.curve


@dataclass(eq=False)
class Group:
    settings: dict[str, Any]  # flat, by dotted key
    entries: list[Entry] = field(default_factory=list)
    label: str = ""

    @cached_property
    def finished(self) -> list[Entry]:
        """One for each seed: a copy of a run is no further evidence."""
        by_seed = {entry.seed: entry for entry in self.entries if entry.done}
        return [by_seed[seed] for seed in sorted(by_seed)]

    @property
    def given(self) -> str:
        return str(self.finished[0].result.get("given", ""))

    @property
    def failed(self) -> int:
        return sum(entry.result["status"] == "failed" for entry in self.entries)

    @cached_property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(key for entry in self.finished for key in entry.metrics))

    def values(self, metric: str) -> list[float | None]:
        """Of the seeds that were measured on it. One that crashed has None."""
        measured = (entry.result["metrics"] for entry in self.finished)
        return [metrics[metric] for metrics in measured if metric in metrics]

    def total(self, metric: str) -> float:
        return sum(filter(None, self.values(metric)))

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Of each metric in which no seed crashed. A crash is never averaged away."""
        by_seeds = defaultdict(list)
        for metric in self.metrics:
            if None not in (values := self.values(metric)):
                by_seeds[len(values)].append(metric)
        found: dict[str, Estimate] = {}
        for metrics in by_seeds.values():
            table = np.array([self.values(metric) for metric in metrics], float)
            found |= zip(metrics, estimates(table), strict=True)
        return found

    def cell(self, metric: str) -> str:
        if not (values := self.values(metric)):
            return ""
        if metric not in self.estimates:
            return f"crash in {values.count(None)} of {len(values)}"
        if is_count(metric):
            return f"{self.total(metric)} in all" if any(values) else "0"
        iqm, low, high = self.estimates[metric]
        interval = "" if low is None else f" [{number(low, metric)}, {number(high, metric)}]"
        return number(iqm, metric) + interval


def labels(groups: Sequence[Group], keys: Sequence[str]) -> list[str]:
    """Each by its values of these settings, less those that over two thirds of them share."""
    words = [[f"{key}={g.settings[key]}" for key in keys if key in g.settings] for g in groups]
    count, most = Counter(word for own in words for word in own), max(2 / 3 * len(groups), 2)
    kept = ([x for x in own if count[x] <= most or x.startswith("agent.name=")] for own in words)
    return [" ".join(own).replace("agent.name=", "") for own in kept]


def swept_keys(groups: Sequence[Group]) -> list[str]:
    """The settings that tell the groups apart, but for those that follow from task or agent."""
    tasks = _split(groups, "task.name")
    agents = [alike for task in tasks for alike in _split(task, "agent.name")]
    names = [key for key in ("task.name", "agent.name") if len(_split(groups, key)) > 1]
    conditions = [key for task in tasks for key in differing(task) if key.startswith(CONDITIONS)]
    return list(dict.fromkeys(names + conditions + [k for each in agents for k in differing(each)]))


def differing(groups: Sequence[Group]) -> list[str]:
    keys = dict.fromkeys(key for group in groups for key in group.settings)
    first = groups[0].settings
    return [key for key in keys if any(g.settings.get(key) != first.get(key) for g in groups)]


def levels(groups: Sequence[Group], key: str) -> tuple[int, ...]:
    """For each group, which of the setting's values it has, counted as they first appear."""
    seen: dict[str, int] = {}
    return tuple(seen.setdefault(str(group.settings.get(key)), len(seen)) for group in groups)


def _split(groups: Sequence[Group], key: str) -> list[list[Group]]:
    parts = defaultdict(list)
    for level, group in zip(levels(groups, key), groups, strict=True):
        parts[level].append(group)
    return list(parts.values())
