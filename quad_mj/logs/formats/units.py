"""Columns in the units that their headings name."""

import numpy as np

from quad_mj.common.errors import QuadError
from quad_mj.logs.formats.signals import ACCEL_UNITS, RATE_UNITS, TIME_UNITS, Table

_OPTIONS = {"time": "time_unit=s|ms|us", "setpoint": "rate_unit=deg/s|rad/s"}
_SHARES = {"": 1.0, "%": 0.01}
_UNITS = {
    "time": TIME_UNITS,
    "setpoint": RATE_UNITS,
    "gyro": RATE_UNITS,
    "accel": ACCEL_UNITS,
    "motors": _SHARES,
    "rpm": {"": 1.0, "rpm": 1.0},
    "voltage": {"": 1.0, "v": 1.0, "mv": 1e-3},
}


def in_si(table: Table, signal: str, default_unit: str | None = None) -> np.ndarray:
    """(k, columns). The default applies where a heading names no unit."""
    units, values = _UNITS[signal], table.values(signal)
    for name, column in zip(table.names[signal], values.T, strict=True):
        if (unit := table.unit(name) or default_unit or "") not in units:
            heading = table.columns[name].heading if name in table.columns else name
            example = f"{name} ({first})" if (first := next(iter(units))) else name
            option = f", or leave it out and give {_OPTIONS[signal]}" if signal in _OPTIONS else ""
            raise QuadError(
                f"the unit of column '{heading}' is unclear: write it as '{example}'{option}"
            )
        column *= units[unit]
    return values


def plain_signals(table: Table, rate_unit: str | None) -> dict[str, np.ndarray]:
    """All but the time, from a plain CSV."""
    signals = {
        signal: in_si(table, signal, rate_unit if _UNITS[signal] is RATE_UNITS else None)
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
