"""A pilot's commands, from a Betaflight log or a plain CSV of time and three rates."""

import csv
import itertools
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from quad_mj import files
from quad_mj.errors import QuadError
from quad_mj.tasks.commands import Commands

MAX_BYTES, MAX_ROWS, MAX_SECONDS = 4_000_000_000, 10_000_000, 7200
MAX_RATE_DEG_S = 4000  # twice what Betaflight can command
HEAD_LINES = 1000  # the header must be among these
MIN_GAP_S = 0.1  # a gap is a step this long, and ten times the usual one

TIME_UNITS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "μs": 1e-6}
RATE_UNITS = {"deg/s": np.pi / 180, "°/s": np.pi / 180, "dps": np.pi / 180, "rad/s": 1.0}
_AXES = (("roll", "p"), ("pitch", "q"), ("yaw", "r"))
# Each signal's name in a Betaflight log, and its names in a plain file.
_NAMES = {
    "time": ("time", "time|t|timestamp"),
    "throttle": (r"setpoint\[3\]", "throttle|collective"),
    **{
        axis: (rf"setpoint\[{n}\]", f"(?:setpoint_)?{axis}(?:_rate|_setpoint)?|{letter}")
        for n, (axis, letter) in enumerate(_AXES)
    },
    **{
        f"gyro_{axis}": (rf"gyro_?adc_?\[{n}\]", f"gyro_{axis}")
        for n, (axis, _) in enumerate(_AXES)
    },
}
_RATES, _GYROS = [axis for axis, _ in _AXES], [f"gyro_{axis}" for axis, _ in _AXES]


@dataclass(frozen=True)
class FlightLog:
    """Betaflight's axes are ours: x forward, y left, z up."""

    time: np.ndarray  # (k,), in s from the first row
    setpoint: np.ndarray  # (k, 3), in rad/s
    gyro: np.ndarray | None
    throttle: np.ndarray | None  # (k,), from 0 to 1

    def commands(self, collective: np.ndarray | float) -> Commands:
        values = np.column_stack([self.setpoint, np.broadcast_to(collective, self.time.shape)])
        return Commands(1000 * self.time[None], values[None], round(1000 * self.time[-1]) + 1)


class _Column(NamedTuple):
    position: int
    heading: str
    unit: str


class _Header(NamedTuple):
    line: int
    width: int
    separator: str
    decimal: str
    is_betaflight: bool
    columns: dict[str, _Column]


def read(path: Path, time_unit: str | None = None, rate_unit: str | None = None) -> FlightLog:
    """The units given here apply to columns whose headings name none."""
    with files.reading(path, csv.Error):
        if path.stat().st_size > MAX_BYTES:
            raise QuadError(f"{path} is over the limit of {MAX_BYTES:,} bytes for a log")
        try:
            header = _find_header(path)
            scales = _scales(header, time_unit, rate_unit)
            return _checked(_read_rows(path, header) * pd.Series(scales))
        except QuadError as error:
            raise QuadError(f"{path}: {error}") from error


def _find_header(path: Path) -> _Header:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(2_000_000).split("\n")
    missing = ["time", *_RATES]
    for (line, text), separator in itertools.product(enumerate(head[:HEAD_LINES], 1), ",;\t"):
        headings = next(
            csv.reader([text[:100_000]], delimiter=separator, skipinitialspace=True), []
        )
        is_betaflight = "setpoint[0]" in text.lower()
        columns = _match(headings, is_betaflight)
        lacking = [name for name in ("time", *_RATES) if name not in columns]
        if not lacking:
            has_commas = separator != "," and any("," in row for row in head[line:])
            return _Header(line, len(headings), separator, ".,"[has_commas], is_betaflight, columns)
        missing = min(missing, lacking, key=len)
    raise QuadError(
        f"no header names a column for {', '.join(missing)}: it must be a UTF-8 CSV with "
        "Betaflight's time and setpoint[0..2], or with time_s, roll_deg_s, pitch_deg_s, yaw_deg_s"
    )


def _match(headings: list[str], is_betaflight: bool) -> dict[str, _Column]:
    columns: dict[str, _Column] = {}
    for (position, heading), (name, patterns) in itertools.product(
        enumerate(headings), _NAMES.items()
    ):
        words = re.sub(r"[\s_-]+", "_", heading.strip().casefold())
        unit = r"(?:_?[(\[]_?(?P<a>.*?)_?[)\]]|_(?P<b>[muμ]?s|sec|seconds|dps|(?:deg|rad|°)[_/]s))?"
        if found := re.fullmatch(f"(?:{patterns[not is_betaflight]}){unit}", words):
            if name in columns:
                raise QuadError(f"'{columns[name].heading}' and '{heading}' both name the {name}")
            unit = (found["a"] or found["b"] or "").replace("_", "/")
            columns[name] = _Column(position, heading.strip(), unit)
    return columns


def _scales(header: _Header, time_unit: str | None, rate_unit: str | None) -> dict[str, float]:
    """What turns each column into SI."""
    if header.is_betaflight:
        time_unit, rate_unit = time_unit or "us", rate_unit or "deg/s"
    scales = {}
    for name, column in header.columns.items():
        if name == "throttle":
            scales[name] = 1e-3 if header.is_betaflight else 0.01 if column.unit == "%" else 1.0
            continue
        units, given, option = (
            (TIME_UNITS, time_unit, "time_unit=s|ms|us")
            if name == "time"
            else (RATE_UNITS, rate_unit, "rate_unit=deg/s|rad/s")
        )
        if (unit := column.unit or given) not in units:
            raise QuadError(
                f"the unit of column '{column.heading}' is unclear: "
                f"write it as '{name} ({next(iter(units))})', or leave it out and give {option}"
            )
        scales[name] = units[str(unit)]
    return scales


def _read_rows(path: Path, header: _Header) -> pd.DataFrame:
    """The wanted columns as numbers, indexed by line. In chunks, so the others never pile up."""
    chunks, rows = [], 0
    with pd.read_csv(
        path,
        sep=header.separator,
        decimal=header.decimal,
        skiprows=header.line - 1,
        header=None,
        names=range(header.width + 1),  # one spare, which a ragged row fills
        na_values={column.position: [column.heading] for column in header.columns.values()},
        skipinitialspace=True,
        skip_blank_lines=False,
        encoding="utf-8-sig",
        encoding_errors="replace",
        chunksize=100_000,
        low_memory=False,
    ) as reader:
        for chunk in reader:
            chunk.index += header.line
            chunk = chunk.drop(header.line, errors="ignore").dropna(how="all")
            if line := chunk[header.width].first_valid_index():
                raise QuadError(f"line {line} has more fields than the header: decimal commas?")
            numbers = {
                name: _numbers(chunk, c, header.decimal) for name, c in header.columns.items()
            }
            chunks.append(pd.DataFrame(numbers))
            if (rows := rows + len(chunk)) > MAX_ROWS:
                raise QuadError(f"it is over the limit of {MAX_ROWS:,} rows")
    return pd.concat(chunks)


def _numbers(chunk: pd.DataFrame, column: _Column, decimal: str) -> pd.Series:
    cells = values = chunk[column.position]
    if not pd.api.types.is_numeric_dtype(cells):
        # Among decimal commas, a point may group thousands: it is refused, not guessed at.
        marks = str.maketrans("−.,", "-?.") if decimal == "," else str.maketrans("−", "-")
        values = pd.to_numeric(cells.astype(str).str.strip().str.translate(marks), errors="coerce")
    if not (finite := np.isfinite(values.astype(float))).all():
        line = finite.idxmin()
        found = "empty or NaN" if pd.isna(cells[line]) else f"'{cells[line]}', not a number"
        raise QuadError(f"line {line}: {column.heading} is {found}")
    return values.astype(float)


def _checked(table: pd.DataFrame) -> FlightLog:
    if len(table) < 2:
        raise QuadError("it has fewer than two rows of data")
    time, lines = table["time"].to_numpy() - table["time"].iloc[0], table.index
    steps = np.diff(time)
    if (stuck := steps <= 0).any():
        row = stuck.argmax()
        what = "runs backwards" if steps[row] else "stands still"
        raise QuadError(f"time {what} at line {lines[row + 1]}")
    if steps[row := steps.argmax()] > max(MIN_GAP_S, 10 * np.median(steps)):
        raise QuadError(f"a gap of {steps[row]:.3g} s before line {lines[row + 1]}: split it there")
    if not 0.001 <= time[-1] <= MAX_SECONDS or np.median(steps) < 1e-5:
        raise QuadError(
            f"it lasts {time[-1]:.3g} s in {len(time)} rows: check the unit of time "
            f"(the limits are {MAX_SECONDS} s and 100 kHz)"
        )
    setpoint = table[_RATES].to_numpy()
    if (fastest := np.degrees(np.abs(setpoint).max())) > MAX_RATE_DEG_S:
        raise QuadError(f"it commands {fastest:.0f} deg/s: check the unit of the rates")
    gyro = table[_GYROS].to_numpy() if set(_GYROS) <= set(table) else None
    throttle = table["throttle"].to_numpy() if "throttle" in table else None
    return FlightLog(time, setpoint, gyro, throttle)
