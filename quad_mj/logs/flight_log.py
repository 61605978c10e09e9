"""One logged flight, in SI units, and how it is joined from signals with clocks of their own."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from quad_mj.common import QuadError
from quad_mj.logs.formats.signals import FORMATS, MAX_ROWS

# In SI units. No craft gives more, so a larger value is damage.
LARGEST = {"gyro": 80, "setpoint": 69, "accel": 400, "motors": 1.2, "rpm": 2e5, "voltage": 100}
LEAST_HZ = {"gyro": 190, "motors": 190, "accel": 90, "rpm": 90}  # that show the motors' lag
GAP_STEPS = 3.5  # a logger that polls skips single samples, which is no loss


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


class Stream(NamedTuple):
    time: np.ndarray  # (k,), in s
    values: np.ndarray  # (k, columns), in the units and axes of `FlightLog`

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.time)))

    def at(self, time: np.ndarray) -> np.ndarray:
        return np.squeeze(np.transpose([np.interp(time, self.time, x) for x in self.values.T]))

    def covers(self, time: np.ndarray) -> np.ndarray:
        """False before its first row, after its last, and in its gaps."""
        steps = np.diff(self.time, prepend=-np.inf, append=np.inf)
        is_near = steps[np.searchsorted(self.time, time)] <= GAP_STEPS * self.step
        return is_near | np.isin(time, self.time)

    def sound(self, largest: float, has_checksum: bool) -> "Stream":
        """The rows whose values are possible, and whose times are in order."""
        is_possible = (np.abs(self.values) <= largest).all(axis=1)
        is_in_order = self.time == ndimage.median_filter(self.time, 11, mode="nearest")
        rows = np.flatnonzero(is_possible & is_in_order)
        rows = rows[np.diff(np.maximum.accumulate(self.time[rows]), prepend=-np.inf) > 0]
        if not has_checksum and len(rows) > 2:  # a row before lost bytes may end in another's
            steps = np.diff(self.time[rows], append=np.inf)
            rows = rows[steps <= GAP_STEPS * np.median(steps)]
        return Stream(self.time[rows], self.values[rows])


def streams_in(records: list[dict[str, Any]], firmware: str) -> Iterator[tuple[str, Stream]]:
    """Each signal that a record has, in the order of `FORMATS`. A record's `time` is in s."""
    for source, record in product(FORMATS[firmware], records):
        names = [source["name"].format(part) for part in source.get("parts", [""])]
        if record.keys() >= set(names):
            with np.errstate(invalid="ignore"):  # damage can spell a signalling NaN
                values = np.column_stack([record[name] for name in names]).astype(float)
            factor = np.multiply(source.get("signs", 1), source.get("unit", 1))
            yield source["signal"], Stream(record["time"], factor * values)


def joined(
    found: dict[str, Stream],
    required: Collection[str],
    advice: str,
    notes: list[str],
    has_checksum: bool,
) -> FlightLog:
    """On the gyro's clock, or else the setpoints'. `advice` says how to log what is missing."""
    streams = {name: x.sound(LARGEST.get(name, 1), has_checksum) for name, x in found.items()}
    streams = {name: stream for name, stream in streams.items() if len(stream.time) > 1}
    if absent := [name for name in required if name not in streams]:
        raise QuadError(f"it has no {', '.join(absent)}. Unless it is cut or damaged, {advice}")
    clock = streams.get("gyro") or streams["setpoint"]
    time, strides = clock.time, np.diff(clock.time) / clock.step
    if strides[strides <= GAP_STEPS].mean() >= 1.02 and strides.sum() <= MAX_ROWS:
        time = np.arange(time[0], time[-1], clock.step)  # the logger often skips a sample
    time = time[np.all([clock.covers(time), *(streams[x].covers(time) for x in required)], axis=0)]
    rates = {name: 1 / streams[name].step for name in LEAST_HZ if name in streams}
    slow = [name for name, rate in rates.items() if rate < LEAST_HZ[name]]
    if told := [f"{name} at {rates[name]:.0f} Hz" for name in slow if name in required]:
        raise QuadError(f"it logs {', '.join(told)}, too slowly to show the motors' lag: {advice}")
    if len(time) < 2:
        raise QuadError("its signals were not logged at the same time")

    signals: dict[str, Any] = {name: stream.at(time) for name, stream in streams.items()}
    signals.setdefault("setpoint", np.empty((len(time), 0)))
    if "motors" in signals:
        signals["motors"] = signals["motors"].clip(0, 1)
        signals["throttle"] = signals["motors"].mean(axis=1)
    if "self_levelling" in signals:
        signals["self_levelling"] = signals["self_levelling"] > 0
    signals |= {name: None for name in slow if name != "gyro"}
    steps = np.diff(time)
    lost = (steps[steps > GAP_STEPS * clock.step] - clock.step).sum() / steps.sum()
    return FlightLog(time, **signals, notes=tuple(notes), lost_share=float(lost))
