"""The signals that a log may hold: their column names, and their units."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from quad_mj.common import QuadError, files

MAX_ROWS = 10_000_000
UNKNOWN = -1  # the flight mode, where the log has lost it
TENTHS = "0.1deg/s"  # what a high-resolution log holds
FORMATS = files.read_yaml(files.ASSETS / "log_formats.yaml")
UNITS, TIME_UNITS = FORMATS["units"], FORMATS["units"]["time"]
_OPTIONS = {"time": "time_unit=s|ms|us", "setpoint": "rate_unit=deg/s|rad/s"}

# For each signal, the name of each of its columns, and the headings that stand for that name.
Names = dict[str, dict[str, str]]
Unit = str | None  # for the columns whose headings name none
_BETWEEN_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?=\\\[)")  # where a heading may have a space
BETAFLIGHT: Names = {
    signal: {name: _BETWEEN_WORDS.sub("_?", re.escape(name)).lower() for name in names}
    for signal, names in FORMATS["betaflight"].items()
}


class Column(NamedTuple):
    position: int
    heading: str
    unit: str


@dataclass
class Table:
    """A file's numbers as it holds them, under the column names of `names`."""

    numbers: pd.DataFrame  # indexed by line, or by frame
    names: Names
    columns: dict[str, Column] = field(default_factory=dict)  # where headings give units
    header: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    paused_s: float | None = None  # how long logging was switched off, if the file says
    damaged_header_lines: int = 0

    def has(self, signal: str) -> bool:
        return signal in self.names and all(name in self.numbers for name in self.names[signal])

    def values(self, signal: str) -> np.ndarray:
        """(k, columns)"""
        return self.numbers[list(self.names[signal])].to_numpy(float, copy=True)

    def unit(self, name: str) -> str:
        return self.columns[name].unit if name in self.columns else ""

    def in_si(self, signal: str, default_unit: Unit = None) -> np.ndarray:
        """(k, columns). The default applies where a heading names no unit."""
        units, values = UNITS[signal], self.values(signal)
        for name, column in zip(self.names[signal], values.T, strict=True):
            if (unit := self.unit(name) or default_unit or "") not in units:
                heading = self.columns[name].heading if name in self.columns else name
                example = f"{name} ({first})" if (first := next(iter(units))) else name
                advice = f"write it as '{example}'"
                if signal in _OPTIONS:
                    advice += f", or leave it out and give {_OPTIONS[signal]}"
                raise QuadError(f"the unit of column '{heading}' is unclear: {advice}")
            column *= units[unit]
        return values


def lacking(names: Names, signals: tuple[str, ...], present: Container[str]) -> list[str]:
    """The columns of these signals that are not among those present."""
    return [name for signal in signals for name in names[signal] if name not in present]


def forward_steps(time: np.ndarray, lines: Sequence[int]) -> np.ndarray:
    if (stuck := (steps := np.diff(time)) <= 0).any():
        what = "runs backwards" if steps[row := int(stuck.argmax())] else "stands still"
        raise QuadError(f"time {what} at line {lines[row + 1]}")
    return steps


def plain_signals(table: Table, rate_unit: Unit) -> dict[str, np.ndarray]:
    """All but the time, from a plain CSV."""
    signals = {
        signal: table.in_si(signal, rate_unit if signal in ("setpoint", "gyro") else None)
        for signal in UNITS
        if signal != "time" and table.has(signal)
    }
    if table.has("throttle"):
        share = UNITS["motors"].get(table.unit("throttle"), 1)
        signals["throttle"] = share * table.values("throttle")
    if "motors" in signals and (motors := signals["motors"]).size and abs(motors - 0.5).max() > 0.5:
        raise QuadError(
            f"the motor commands run from {motors.min():.6g} to {motors.max():.6g}: "
            "scale them so that 0 is stopped and 1 is full"
        )
    return signals
