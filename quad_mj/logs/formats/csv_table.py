"""The wanted columns of a CSV, however it was saved."""

import csv
import itertools
import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd

from quad_mj.common import QuadError
from quad_mj.logs.formats.betaflight import modes_as_bits
from quad_mj.logs.formats.signals import BETAFLIGHT, MAX_ROWS, Column, Names, Table, lacking

MAX_BYTES = 4_000_000_000
HEAD_LINES = 1000  # the headings must be among these
_UNIT = r"(?:_?[(\[]_?(.*?)_?[)\]]|_([muμ]?s|sec|seconds|dps|(?:deg|rad|°)[_/]s|m[_/]s2|g|v))?"


def read(path: Path, plain: Names, required: tuple[str, ...]) -> Table:
    """A Betaflight CSV, or else one with the names of `plain`, that has the required signals."""
    if path.stat().st_size > MAX_BYTES:
        raise QuadError(f"it is over the limit of {MAX_BYTES:,} bytes for a CSV")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(2_000_000).split("\n")
    missing, may_be_log = lacking(plain, required, ()), set(required) <= BETAFLIGHT.keys()
    for (line, text), separator in itertools.product(enumerate(head[:HEAD_LINES], 1), ",;\t"):
        if "t" not in (lower := text.lower()):  # every heading for time has one
            continue
        names = BETAFLIGHT if may_be_log and re.search(r"(setpoint|adc) ?\[0\]", lower) else plain
        columns = _match(_cells(text, separator), names)
        if not (absent := lacking(names, required, columns)):
            # Blackbox Explorer writes the log's header above, as rows of a key and a value.
            above = (_cells(row, separator) for row in head[: line - 1])
            header = {row[0].strip(): row[1].strip() for row in above if len(row) > 1}
            return Table(_read_rows(path, head, line, separator, columns), names, columns, header)
        missing = min(missing, absent, key=len)
    log = "a log of Betaflight (raw or as CSV), a Crazyflie or PX4, or " * may_be_log
    raise QuadError(
        f"no header names a column for {', '.join(missing)}: it must be {log}"
        f"a UTF-8 CSV with the columns {', '.join(lacking(plain, required, ()))}"
    )


def _cells(text: str, separator: str) -> list[str]:
    return next(csv.reader([text[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _match(headings: list[str], names: Names) -> dict[str, Column]:
    patterns = [pair for signal in names.values() for pair in signal.items()]
    columns: dict[str, Column] = {}
    for (position, heading), (name, pattern) in itertools.product(enumerate(headings), patterns):
        words = re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", heading).strip().casefold())
        if found := re.fullmatch(f"(?:{pattern}){_UNIT}", words):
            if name in columns:
                raise QuadError(f"'{columns[name].heading}' and '{heading}' both name the {name}")
            unit = (found[1] or found[2] or "").replace("_", "/")
            columns[name] = Column(position, heading.strip(), unit)
    return columns


def _read_rows(
    path: Path, head: list[str], line: int, separator: str, columns: dict[str, Column]
) -> pd.DataFrame:
    """The columns under that line as numbers, by line. In chunks, so the others never pile up."""
    decimal = "," if separator != "," and any("," in row for row in head[line:]) else "."
    chunks, width = [], len(_cells(head[line - 1], separator))
    with pd.read_csv(
        path,
        sep=separator,
        decimal=decimal,
        skiprows=line - 1,
        names=range(width + 1),  # one spare, which a ragged row fills
        na_values={column.position: [column.heading] for column in columns.values()},
        skipinitialspace=True,
        skip_blank_lines=False,
        encoding="utf-8-sig",
        encoding_errors="replace",
        chunksize=100_000,
        low_memory=False,
    ) as reader:
        for chunk in reader:
            chunk.index += line
            chunk = chunk.drop(line, errors="ignore").dropna(how="all")
            if ragged := chunk[width].first_valid_index():
                raise QuadError(f"line {ragged} has more fields than the headings: decimal commas?")
            numbers = {name: _numbers(chunk, name, x, decimal) for name, x in columns.items()}
            chunks.append(pd.DataFrame(numbers))
            if sum(map(len, chunks)) > MAX_ROWS:
                raise QuadError(f"it is over the limit of {MAX_ROWS:,} rows")
    return pd.concat(chunks)


def _numbers(chunk: pd.DataFrame, name: str, column: Column, decimal: str) -> pd.Series:
    cells = values = chunk[column.position]
    if name in BETAFLIGHT["modes"]:
        return modes_as_bits(cells)
    if not pd.api.types.is_numeric_dtype(cells):
        # Among decimal commas, a point may group thousands: it is refused, not guessed at.
        marks = str.maketrans("−.,", "-?.") if decimal == "," else str.maketrans("−", "-")
        values = pd.to_numeric(cells.astype(str).str.strip().str.translate(marks), errors="coerce")
    if not (finite := np.isfinite(values.astype(float))).all():
        line = finite.idxmin()
        found = "empty or NaN" if pd.isna(cells[line]) else f"'{cells[line]}', not a number"
        raise QuadError(f"line {line}: {column.heading} is {found}")
    return values.astype(float)
