"""The signals that a log may hold: their column names, and their units."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from quad_mj.common import QuadError
from quad_mj.sim import GRAVITY

MAX_ROWS = 10_000_000
UNKNOWN = -1  # the flight mode, where the log has lost it
TENTHS = "0.1deg/s"  # what a high-resolution log holds
TIME_UNITS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6}
RATE_UNITS = {
    **dict.fromkeys(("deg/s", "°/s", "dps"), np.pi / 180),
    "rad/s": 1.0,
    TENTHS: np.pi / 1800,
}
_OPTIONS = {"time": "time_unit=s|ms|us", "setpoint": "rate_unit=deg/s|rad/s"}
_SHARES = {"": 1.0, "%": 0.01}
_UNITS = {
    "time": TIME_UNITS,
    "setpoint": RATE_UNITS,
    "gyro": RATE_UNITS,
    "accel": {**dict.fromkeys(("m/s2", "m/s²", "m/s^2", "m/s/s"), 1.0), "g": GRAVITY},
    "motors": _SHARES,
    "rpm": {"": 1.0, "rpm": 1.0},
    "voltage": {"": 1.0, "v": 1.0, "mv": 1e-3},
}
_AXES = (("roll", "p", "x"), ("pitch", "q", "y"), ("yaw", "r", "z"))

# For each signal, the name of each of its columns, and the headings that stand for that name.
Names = dict[str, dict[str, str]]
Unit = str | None  # for the columns whose headings name none


def _fields(stem: str, *indices: int) -> dict[str, str]:
    pattern = re.sub("(?<=[a-z])(?=[A-Z])", "_?", stem).lower()  # its words may stand apart
    return {f"{stem}[{n}]": rf"{pattern}_?\[{n}\]" for n in indices}


BETAFLIGHT: Names = {
    "time": {"time": "time"},
    "setpoint": _fields("setpoint", 0, 1, 2),
    "throttle": _fields("setpoint", 3),
    "gyro": _fields("gyroADC", 0, 1, 2),
    "motors": _fields("motor", 0, 1, 2, 3),
    "fifth_motor": _fields("motor", 4),
    "rpm": _fields("eRPM", 0, 1, 2, 3),
    "accel": _fields("accSmooth", 2),
    "voltage": {"vbatLatest": "vbat_?latest"},
    "throttle_stick": _fields("rcCommand", 3),
    "modes": {"flightModeFlags": "flight_?mode_?flags"},
}
PLAIN_COMMANDS: Names = {
    "time": {"time": "time|t|timestamp"},
    "setpoint": {
        axis: f"(?:setpoint_)?{axis}(?:_rate|_setpoint)?|{letter}" for axis, letter, _ in _AXES
    },
    "throttle": {"throttle": "throttle|collective"},
    "gyro": {f"gyro_{axis}": f"gyro_{axis}" for axis, _, _ in _AXES},
}
# In a flight's record a bare `roll` is as likely an angle, so a setpoint must say that it is one.
PLAIN_FLIGHT: Names = {
    "time": PLAIN_COMMANDS["time"],
    "setpoint": {f"setpoint_{axis}": f"setpoint_{axis}|{axis}_setpoint" for axis, _, _ in _AXES},
    "gyro": {f"gyro_{axis}": f"gyro_(?:{axis}|{xyz})" for axis, _, xyz in _AXES},
    "accel": {"accel_z": "acc(?:el)?_z"},
    "motors": {f"motor_{n}": f"motor_?{n}" for n in range(1, 5)},
    "rpm": {f"rpm_{n}": f"rpm_?{n}" for n in range(1, 5)},
    "voltage": {"voltage": "voltage|vbat"},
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
        units, values = _UNITS[signal], self.values(signal)
        for name, column in zip(self.names[signal], values.T, strict=True):
            if (unit := self.unit(name) or default_unit or "") not in units:
                heading = self.columns[name].heading if name in self.columns else name
                example = f"{name} ({first})" if (first := next(iter(units))) else name
                option = (
                    f", or leave it out and give {_OPTIONS[signal]}" if signal in _OPTIONS else ""
                )
                raise QuadError(
                    f"the unit of column '{heading}' is unclear: write it as '{example}'{option}"
                )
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
        signal: table.in_si(signal, rate_unit if _UNITS[signal] is RATE_UNITS else None)
        for signal in _UNITS
        if signal != "time" and table.has(signal)
    }
    if table.has("throttle"):
        signals["throttle"] = table.values("throttle") * _SHARES.get(table.unit("throttle"), 1.0)
    if "motors" in signals and (motors := signals["motors"]).size and abs(motors - 0.5).max() > 0.5:
        raise QuadError(
            f"the motor commands run from {motors.min():.6g} to {motors.max():.6g}: "
            "scale them so that 0 is stopped and 1 is full"
        )
    return signals
