"""Sort runs into comparisons, one for each set of conditions, and those into groups of seeds."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from quad_mj.analysis.statistics import Estimate, estimates
from quad_mj.analysis.tables import HEADINGS, Table, number
from quad_mj.errors import QuadError
from quad_mj.runs import SHIPPED, Run
from quad_mj.settings import World

# These change no result beyond rounding, or are not for the label.
_NOT_SETTINGS = ("seed", "threads", "device", "checkpoint_seconds", "airframe", "imu", "world")


@dataclass(frozen=True)
class Entry:
    """A run, read once."""

    run: Run
    result: dict[str, Any]
    curve: dict[str, np.ndarray]

    @property
    def done(self) -> bool:
        return bool(self.result["status"] == "done")


@dataclass
class Group:
    """Runs that differ in their seed alone."""

    settings: dict[str, Any]  # flat, by dotted key
    entries: list[Entry] = field(default_factory=list)
    label: str = ""

    @cached_property
    def finished(self) -> list[Entry]:
        """One for each seed: a copy of a run is no further evidence."""
        by_seed = {entry.run.settings.seed: entry for entry in self.entries if entry.done}
        return [by_seed[seed] for seed in sorted(by_seed)]

    @property
    def failed(self) -> int:
        return sum(entry.result["status"] == "failed" for entry in self.entries)

    def values(self, key: str) -> list[float | None]:
        return [entry.result["metrics"].get(key) for entry in self.finished]

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        """Of each metric that every seed has. A crash is never averaged away."""
        keys = self.finished[0].result["metrics"] if self.finished else ()
        whole = [key for key in keys if None not in self.values(key)]
        values = np.array([self.values(key) for key in whole], float)
        return dict(zip(whole, estimates(values), strict=True)) if whole else {}

    def cell(self, key: str) -> str:
        values = self.values(key)
        if not values:
            return ""
        if key not in self.estimates:
            return f"crash in {values.count(None)} of {len(values)}"
        if key.endswith(("crashes", "failures")):  # an IQM would drop the one seed that crashed
            return f"{sum(filter(None, values))} in all" if any(values) else "0"
        iqm, low, high = self.estimates[key]
        interval = "" if low is None else f" [{number(low, key)}, {number(high, key)}]"
        return number(iqm, key) + interval


@dataclass
class Comparison:
    """Groups that were measured on the same task, airframe, IMU and world."""

    task: str
    title: str
    groups: list[Group]
    swept: list[str]
    reference: Mapping[str, Any] | None  # the shipped tuned PID's metrics, where they apply

    def table(self) -> Table:
        headings = HEADINGS[self.task]
        rows: list[list[Any]] = [
            [group.label, len(group.finished), group.failed, *map(group.cell, headings)]
            for group in self.groups
        ]
        if self.reference:
            cells = (number(self.reference[key], key) for key in headings)
            rows.append(["shipped pid_tuned", 1, 0, *cells])
        return Table(self.title, ["", "seeds", "failed", *headings.values()], rows)

    def seeds(self) -> Table:
        headings = HEADINGS[self.task]
        rows = [
            [
                f"{group.label}, seed {entry.run.settings.seed}",
                *(number(entry.result["metrics"].get(key), key) for key in headings),
            ]
            for group in self.groups
            for entry in group.finished
        ]
        return Table(f"{self.title}: every seed", ["", *headings.values()], rows)


def compare(runs: Iterable[Run]) -> tuple[list[Comparison], dict[Run, str]]:
    """The comparisons, and what is wrong with each run that has no result."""
    grouped: dict[Any, dict[str, Group]] = defaultdict(dict)
    problems = {}
    for run in runs:
        try:
            settings = _flat(run.settings.model_dump(mode="json", exclude=set(_NOT_SETTINGS)))
            entry, conditions = Entry(run, run.result, run.curve), _conditions(run)
        except QuadError as error:
            problems[run] = f"unreadable: {error}"
            continue
        grouped[conditions].setdefault(repr(settings), Group(settings)).entries.append(entry)
        if not entry.done:
            status = entry.result["status"].replace("running", "not finished")
            problems[run] = ": ".join(filter(None, [status, entry.result.get("error")]))
    comparisons = [_comparison(key, list(groups.values())) for key, groups in grouped.items()]
    titles = [comparison.title for comparison in comparisons]
    for index, comparison in enumerate(comparisons, 1):
        if titles.count(comparison.title) > 1:  # two files under one name
            comparison.title += f" ({index})"
    return comparisons, problems


def _conditions(run: Run) -> tuple[Any, ...]:
    return run.settings.task.name, run.mjcf, run.settings.imu, run.settings.world


def _comparison(conditions: tuple[Any, ...], groups: list[Group]) -> Comparison:
    task, mjcf, imu, world = conditions
    shipped = Run(SHIPPED / task / "pid_tuned")
    settings = [group.entries[0].run.settings for group in groups]
    changed = {f"world.{key}": value for key, value in world if value != getattr(World(), key)}
    changed |= {f"imu.{k}": value for k, value in imu if value != getattr(shipped.settings.imu, k)}
    details = "".join(f", {key}={value}" for key, value in changed.items())

    swept = _swept(groups)
    for group in groups:
        keys = (key for key in swept if key in group.settings and key != "agent.name")
        words = (f"{key}={group.settings[key]}" for key in keys)
        group.label = " ".join([group.settings["agent.name"], *words])
    has_own = any(group.settings["agent.name"] == "pid_tuned" for group in groups)
    applies = not has_own and all(
        shipped.shares_pids_with(each.task, mjcf, imu, world) for each in settings
    )
    title = f"{task} on {settings[0].airframe.mjcf or settings[0].airframe.name}{details}"
    return Comparison(task, title, groups, swept, shipped.result["metrics"] if applies else None)


def _swept(groups: list[Group]) -> list[str]:
    """The keys that tell the groups apart. What merely follows from the agent is left out."""
    by_agent = defaultdict(list)
    for group in groups:
        by_agent[group.settings["agent.name"]].append(group.settings)
    differing = {
        key: None
        for rivals in by_agent.values()
        for key in rivals[0]
        if any(other.get(key) != rivals[0][key] for other in rivals)
    }
    return ["agent.name"] * (len(by_agent) > 1) + list(differing)


def _flat(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, node in tree.items():
        flat |= _flat(node, f"{prefix}{key}.") if isinstance(node, dict) else {prefix + key: node}
    return flat
