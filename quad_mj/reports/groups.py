"""Runs that differ in their seed alone, and the settings that tell such groups apart."""

import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np

from quad_mj.analysis.statistics import Estimate, interquartile_mean
from quad_mj.analysis.tables import number
from quad_mj.common import QuadError, files
from quad_mj.runs.run import Run
from quad_mj.runs.settings import described

Item = TypeVar("Item")
CONDITIONS = ("airframe.", "imu.", "world.")
LONGEST_VALUE = 200  # in a label; a longer text stands as its checksum
_NOT_SETTINGS = ("seed", "threads", "device", "checkpoint_seconds")  # they change only rounding


def is_count(metric: str) -> bool:
    """Counts are summed over the seeds: an IQM would drop the one seed that crashed."""
    return metric.endswith(("crashes", "failures", "_lost"))


class Entry:
    """A run or an evaluation. Whatever a report cannot do without is read, and so checked, here."""

    def __init__(self, run: Run) -> None:
        result, config = run.result, run.config
        self.task, self.agent = config["task"]["name"], config["agent"]["name"]
        self.seed, self.done = config["seed"], result["status"] == "done"
        self.metrics, self.is_evaluation = result["metrics"], "beside" in result
        with files.reading(run.path / "result.json"):
            if result.get("format") == 1 and (task := run.known_task):  # it saved neither
                result |= {"headings": task.benchmark().headings, "error_unit": task.error_unit}
            if self.done:
                self.headings, self.error_unit = dict(result["headings"]), result["error_unit"]
            if not all(isinstance(value, int | float | None) for value in self.metrics.values()):
                raise ValueError("a metric is not a number")
        self.run, self.result, self.mjcf = run, result, run.mjcf

        usual: Any = None  # it stays so if the task is outside code, or names a file that is gone
        with suppress(QuadError):
            usual = (task := run.known_task) and task.benchmark()
        title = getattr(usual, "title", None)
        self.benchmark = result.get("benchmark") or title  # an unfinished run has not saved it
        self.known_benchmark = usual if title == self.benchmark else None
        self.has_own_conditions = getattr(self.known_benchmark, "has_own_conditions", False)
        self.settings = _flat({key: x for key, x in config.items() if key not in _NOT_SETTINGS})
        if self.has_own_conditions and not self.is_evaluation:  # the config's are those of training
            self.settings |= _flat({"agent.trained_on": described(config)})


class Group:
    def __init__(self, settings: dict[str, Any], entries: list[Entry]) -> None:
        self.settings, self.entries, self.label = settings, entries, ""
        by_seed = {entry.seed: entry for entry in entries if entry.done}  # a copy is no evidence
        self.finished = [by_seed[seed] for seed in sorted(by_seed)]
        self.failed = sum(entry.result["status"] == "failed" for entry in entries)
        self.metrics = list(dict.fromkeys(key for entry in self.finished for key in entry.metrics))
        self.given = str(self.finished[0].result.get("given", "")) if self.finished else ""

    def values(self, metric: str) -> list[Any]:
        """Of the seeds that were measured on it. One that crashed has None."""
        return [entry.metrics[metric] for entry in self.finished if metric in entry.metrics]

    def scores(self, metric: str) -> list[float]:
        """To rank by: a crash is worse than any value."""
        return [np.inf if value is None else value for value in self.values(metric)]

    def estimate(self, metric: str) -> Estimate:
        """The IQM, or a count's total. It is empty after a crash, which is never averaged away."""
        if not (values := self.values(metric)) or None in values:
            return Estimate()
        return Estimate(sum(values)) if is_count(metric) else interquartile_mean(*values)

    def cell(self, metric: str) -> str:
        values, (middle, low, high) = self.values(metric), self.estimate(metric)
        if middle is None:
            return f"crash in {values.count(None)} of {len(values)}" if values else ""
        if is_count(metric):
            return f"{middle} in all" if middle else "0"
        interval = "" if low is None else f" [{number(low, metric)}, {number(high, metric)}]"
        return number(middle, metric) + interval


def labels(groups: Sequence[Group], keys: Collection[str]) -> dict[Group, str]:
    """Each by its values of these settings, less those that over two thirds of them share."""
    words = {g: [f"{key}={g.settings[key]}" for key in keys if key in g.settings] for g in groups}
    count, most = Counter(x for own in words.values() for x in own), max(2 / 3 * len(groups), 2)
    kept = {x for x in count if count[x] <= most or x.startswith("agent.name=")}
    return {g: " ".join(x for x in words[g] if x in kept).replace("agent.name=", "") for g in words}


def swept_keys(groups: Sequence[Group]) -> list[str]:
    """The settings that tell the groups apart, but for those that follow from task or agent."""
    tasks = split(groups, "task.name")
    agents = [alike for task in tasks for alike in split(task, "agent.name")]
    names = [key for key in ("task.name", "agent.name") if len(split(groups, key)) > 1]
    conditions = [key for task in tasks for key in differing(task) if key.startswith(CONDITIONS)]
    return list(dict.fromkeys(names + conditions + [k for each in agents for k in differing(each)]))


def differing(groups: Sequence[Group]) -> list[str]:
    keys = dict.fromkeys(key for group in groups for key in group.settings)
    first = groups[0].settings
    return [key for key in keys if any(g.settings.get(key) != first.get(key) for g in groups)]


def split(groups: Sequence[Group], key: str) -> list[list[Group]]:
    """By their value of this setting."""
    return list(collected(groups, lambda group: str(group.settings.get(key))).values())


def collected(items: Iterable[Item], key: Callable[[Item], Any]) -> dict[Any, list[Item]]:
    """Those that have the same key, in the order in which they first appear."""
    found: dict[Any, list[Item]] = {}
    for item in items:
        found.setdefault(key(item), []).append(item)
    return found


def _flat(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """By dotted key."""
    flat: dict[str, Any] = {}
    for key, node in tree.items():
        name = f"{prefix}{key}"
        if isinstance(node, str) and len(node) > LONGEST_VALUE:  # such as a trajectory's samples
            node = f"#{zlib.crc32(node.encode()):08x}"
        flat |= _flat(node, f"{name}.") if isinstance(node, dict) else {name: node}
    return flat
