"""From a file to a checked `FlightLog`."""

import csv
from pathlib import Path

import numpy as np

from quad_mj import files
from quad_mj.errors import QuadError
from quad_mj.logs import betaflight, units
from quad_mj.logs.flight_log import FlightLog
from quad_mj.logs.formats import blackbox, csv_table, flight_modes
from quad_mj.logs.signals import BETAFLIGHT, PLAIN_COMMANDS, PLAIN_FLIGHT, Names, Table, lacking

MAX_SECONDS = 7200
MAX_RATE_DEG_S = 4000  # twice what Betaflight can command
MIN_GAP_S = 0.1  # a gap is a step this long, and ten times the usual one
MIN_PAUSE_S = 1  # where a file marks no pauses, a longer gap is taken for one


def read(
    path: Path,
    time_unit: str | None = None,
    rate_unit: str | None = None,
    flight: int | None = None,
) -> FlightLog:
    """A log that has setpoints. The units given here apply to columns whose headings name none.

    `flight` counts a raw log's flights from 1; by default the longest is taken.
    """
    log = _read(path, PLAIN_COMMANDS, ("time", "setpoint"), time_unit, rate_unit, flight)
    if log.time[-1] > MAX_SECONDS:
        raise QuadError(
            f"{path}: it lasts {log.time[-1]:.0f} s, over the limit of {MAX_SECONDS} s for a "
            "replay: check the unit of time"
        )
    return log


def read_motion(path: Path, flight: int | None = None) -> FlightLog:
    """A log that has what a fit needs: the gyro, the accelerometer and the motor commands."""
    return _read(path, PLAIN_FLIGHT, ("time", "gyro", "accel", "motors"), None, None, flight)


def _read(
    path: Path,
    plain: Names,
    required: tuple[str, ...],
    time_unit: str | None,
    rate_unit: str | None,
    flight: int | None,
) -> FlightLog:
    with files.reading(path, csv.Error):
        try:
            return _flight_log(_table(path, plain, required, flight), time_unit, rate_unit)
        except QuadError as error:
            raise QuadError(f"{path}: {error}") from error


def _table(path: Path, plain: Names, required: tuple[str, ...], flight: int | None) -> Table:
    if blackbox.is_raw(path):
        table = blackbox.read(path, flight)
        if absent := lacking(BETAFLIGHT, required, table.numbers):
            raise QuadError(
                f"it has no {', '.join(absent)}: log with Betaflight 4.0 or later, with the "
                "accelerometer on and no blackbox_disable_ setting"
            )
        return table
    if flight not in (None, 1):
        raise QuadError(f"there is no flight {flight}: a CSV holds one")
    return csv_table.read(path, plain, required)


def _flight_log(table: Table, time_unit: str | None, rate_unit: str | None) -> FlightLog:
    if len(table.numbers) < 2:
        raise QuadError("it has fewer than two rows of data")
    is_betaflight = table.names is BETAFLIGHT
    time, lost_share = _clock(table, time_unit or ("us" if is_betaflight else None))
    signals = (betaflight.signals if is_betaflight else units.plain_signals)(table, rate_unit)
    signals.setdefault("setpoint", np.empty((len(time), 0)))
    if (fastest := np.degrees(np.abs(signals["setpoint"]).max(initial=0))) > MAX_RATE_DEG_S:
        raise QuadError(f"it commands {fastest:.0f} deg/s: check the unit of the rates")
    signals = {name: x[:, 0] if x.shape[1] == 1 else x for name, x in signals.items()}
    header = betaflight.tune(table.header) if is_betaflight else {}
    if table.damaged_header_lines:
        table.notes.append(
            f"Damaged lines of the header: {table.damaged_header_lines}. "
            "Gains or filters that were flown may be missing from it."
        )
    return FlightLog(
        time,
        **signals,
        header=header,
        notes=tuple(table.notes),
        self_levelling=flight_modes.self_levelling(table),
        lost_share=lost_share,
        damaged_header_lines=table.damaged_header_lines,
    )


def _clock(table: Table, unit: str | None) -> tuple[np.ndarray, float]:
    """Seconds from the first row, with Betaflight's pauses cut short; and the share lost."""
    time, lines = units.in_si(table, "time", unit)[:, 0], table.numbers.index
    time -= time[0]
    steps = np.diff(time)
    if (stuck := steps <= 0).any():
        row = stuck.argmax()
        what = "runs backwards" if steps[row] else "stands still"
        raise QuadError(f"time {what} at line {lines[row + 1]}")
    longest = max(MIN_GAP_S, 10 * np.median(steps))
    if (gaps := steps > longest).any():
        if table.names is not BETAFLIGHT:
            row = steps.argmax()
            raise QuadError(
                f"a gap of {steps[row]:.3g} s before line {lines[row + 1]}: split it there"
            )
        table.notes.append(
            f"Pauses in the log: {gaps.sum()}, of {steps[gaps].sum():.3g} s in all. "
            f"Each was cut to {longest:.3g} s."
        )
        time[1:] -= np.cumsum(gaps * (steps - longest))
    if time[-1] < 0.001 or np.median(steps) < 1e-5:
        raise QuadError(
            f"it lasts {time[-1]:.3g} s in {len(time)} rows: check the unit of time "
            "(the limit is 100 kHz)"
        )
    return time, _lost_share(steps, table.paused_s)


def _lost_share(steps: np.ndarray, paused_s: float | None) -> float:
    usual = np.median(steps)
    if paused_s is None:
        paused_s = steps[steps > max(MIN_PAUSE_S, 10 * usual)].sum()
    lost = max((steps[steps > 1.75 * usual] - usual).sum() - paused_s, 0)
    return float(lost / (lost + usual * len(steps)))
