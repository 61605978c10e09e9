"""From a file to a checked `FlightLog`."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from quad_mj.common import QuadError, files
from quad_mj.logs import blackbox
from quad_mj.logs.flight_log import FlightLog
from quad_mj.logs.formats import betaflight, crazyflie, csv_table, px4, signals
from quad_mj.logs.formats.signals import BETAFLIGHT, FORMATS, Table, Unit

MAX_SECONDS = 7200
MAX_RATE_DEG_S = 4000  # twice what Betaflight can command
MIN_GAP_S = 0.1  # a gap is a step this long, and ten times the usual one
MIN_PAUSE_S = 1  # where a file marks no pauses, a longer gap is taken for one
_ARDUPILOT = rb"\xa3\x95\x80|(\xef\xbb\xbf)?FMT, ?128,"  # binary, or as text
_THROUGH_A_CSV = (
    "it is an ArduPilot log, which is not read directly. Export its IMU, RATE and RCOU messages "
    "with pymavlink's mavlogdump.py, negate y and z, and join them into a plain CSV, as "
    "docs/flight-logs.md shows"
)


def read(
    path: Path, time_unit: Unit = None, rate_unit: Unit = None, flight: int | None = None
) -> FlightLog:
    """A log that has setpoints. The units given here apply to columns whose headings name none.

    `flight` counts a raw log's flights from 1; by default the longest is taken.
    """
    with files.reading(path, csv.Error), files.about(path):
        log = _read(path, ("setpoint",), flight, time_unit, rate_unit)
        if log.time[-1] > MAX_SECONDS:
            raise QuadError(
                f"it lasts {log.time[-1]:.0f} s, over the limit of {MAX_SECONDS} s for a replay: "
                "check the unit of time"
            )
    return log


def read_motion(path: Path, flight: int | None = None) -> FlightLog:
    """A log that has what a fit needs: the gyro and the motor commands."""
    with files.reading(path, csv.Error), files.about(path):
        return _read(path, ("gyro", "motors"), flight, None, None)


def _read(path: Path, wanted: tuple[str, ...], flight: int | None, *units: Unit) -> FlightLog:
    with path.open("rb") as file:
        start = file.read(16_000_000)  # a raw log's first header may come that late
    if re.match(_ARDUPILOT, start):
        raise QuadError(_THROUGH_A_CSV)
    reader = next((r for r in (crazyflie, px4) if re.match(r.FIRST_BYTES, start)), None)
    if not reader and (path.suffix.lower() in (".bbl", ".bfl") or blackbox.MARKER in start):
        return _from_table(blackbox.read(path, flight, ("time", *wanted)), *units)
    if flight not in (None, 1):
        raise QuadError(f"there is no flight {flight}: such a file holds one")
    if not reader:
        plain = FORMATS["plain_flight" if "motors" in wanted else "plain_commands"]
        return _from_table(csv_table.read(path, plain, ("time", *wanted)), *units)
    if path.stat().st_size > blackbox.MAX_BYTES:
        raise QuadError(f"it is over the limit of {blackbox.MAX_BYTES:,} bytes for a log")
    return _without_pauses(reader.read(path, wanted))


def _from_table(table: Table, time_unit: Unit, rate_unit: Unit) -> FlightLog:
    if len(table.numbers) < 2:
        raise QuadError("it has fewer than two rows of data")
    is_betaflight = table.names is BETAFLIGHT
    time = _clock(table, time_unit or ("us" if is_betaflight else None))
    found = (betaflight.signals if is_betaflight else signals.plain_signals)(table, rate_unit)
    found.setdefault("setpoint", np.empty((len(time), 0)))
    if (fastest := np.degrees(np.abs(found["setpoint"]).max(initial=0))) > MAX_RATE_DEG_S:
        raise QuadError(f"it commands {fastest:.0f} deg/s: check the unit of the rates")
    log = FlightLog(
        time,
        **{name: x[:, 0] if x.shape[1] == 1 else x for name, x in found.items()},
        header=betaflight.tune_lines(table.header) if is_betaflight else {},
        notes=tuple(table.notes),
        self_levelling=betaflight.self_levelling(table),
        lost_share=_lost_share(np.diff(time), table.paused_s),
        damaged_header_lines=table.damaged_header_lines,
    )
    return _without_pauses(log)


def _clock(table: Table, unit: Unit) -> np.ndarray:
    """In seconds. Only Betaflight's may have gaps."""
    time, lines = table.in_si("time", unit)[:, 0], table.numbers.index
    steps = signals.forward_steps(time, lines)
    if table.names is not BETAFLIGHT and steps[row := steps.argmax()] > _longest(steps):
        raise QuadError(f"a gap of {steps[row]:.3g} s before line {lines[row + 1]}: split it there")
    if steps.sum() < 0.001 or np.median(steps) < 1e-5:
        raise QuadError(
            f"it lasts {steps.sum():.3g} s in {len(time)} rows: check the unit of time "
            "(the limit is 100 kHz)"
        )
    return time


def _longest(steps: np.ndarray) -> float:
    return max(MIN_GAP_S, 10 * float(np.median(steps)))


def _without_pauses(log: FlightLog) -> FlightLog:
    """Its time counts from the first row, and each gap is cut short."""
    time, steps, notes = log.time - log.time[0], np.diff(log.time), log.notes
    if (gaps := steps > (longest := _longest(steps))).any():
        notes += (
            f"Pauses in the log: {gaps.sum()}, of {steps[gaps].sum():.3g} s in all. "
            f"Each was cut to {longest:.3g} s.",
        )
        time[1:] -= np.cumsum(gaps * (steps - longest))
    return replace(log, time=time, notes=notes)


def _lost_share(steps: np.ndarray, paused_s: float | None) -> float:
    usual = np.median(steps)
    if paused_s is None:
        paused_s = steps[steps > max(MIN_PAUSE_S, 10 * usual)].sum()
    lost = max((steps[steps > 1.75 * usual] - usual).sum() - paused_s, 0)
    return float(lost / (lost + usual * len(steps)))
