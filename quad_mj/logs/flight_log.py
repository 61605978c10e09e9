"""One logged flight, in SI units, whatever file it came from."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class FlightLog:
    """Betaflight's axes are ours: x forward, y left, z up. Motors are in the log's order."""

    time: np.ndarray  # (k,), in s from the first row
    setpoint: np.ndarray  # (k, 3), in rad/s; (k, 0) in a log without one, which only a fit reads
    gyro: np.ndarray | None = None  # (k, 3), in rad/s, after the firmware's filters
    throttle: np.ndarray | None = None  # (k,), from 0 to 1
    motors: np.ndarray | None = None  # (k, 4): commands as an ESC takes them, from 0 to 1
    rpm: np.ndarray | None = None  # (k, 4)
    accel: np.ndarray | None = None  # (k,): specific force along z, in m/s²
    voltage: np.ndarray | None = None  # (k,), of the battery
    header: dict[str, str] = field(default_factory=dict)  # the firmware's version and tune
    notes: tuple[str, ...] = ()  # for the user: what was chosen, assumed or skipped
    # (k,): true where the setpoints answer the craft's tilt or position. None if the log is silent.
    self_levelling: np.ndarray | None = None
    lost_share: float = 0.0  # of the rows that the logger meant to write: lost or damaged
    damaged_header_lines: int = 0  # if any, `header` may lack gains or filters that were flown
