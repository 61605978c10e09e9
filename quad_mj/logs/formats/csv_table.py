"""The wanted columns of a CSV, however it was saved."""

import csv
import itertools
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from quad_mj.common import QuadError
from quad_mj.logs.formats.betaflight import modes_as_bits
from quad_mj.logs.formats.signals import BETAFLIGHT, MAX_ROWS, Column, Names, Table, lacking

MAX_BYTES = 4_000_000_000
HEAD_LINES = 1000  # the headings must be among these
_UNIT = r"(?:_?[(\[]_?(.*?)_?[)\]]|_([muμ]?s|sec|seconds|dps|(?:deg|rad|°)[_/]s|m[_/]s2|g|v))?"


class _Layout(NamedTuple):
    line: int
    width: int
    separator: str
    decimal: str
    names: Names
    columns: dict[str, Column]


def read(path: Path, plain: Names, required: tuple[str, ...]) -> Table:
    """A Betaflight CSV, or else one with the names of `plain`, that has the required signals."""
    if path.stat().st_size > MAX_BYTES:
        raise QuadError(f"it is over the limit of {MAX_BYTES:,} bytes for a CSV")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        head = file.read(2_000_000).split("\n")
    layout = _find_layout(head, plain, required)
    # Blackbox Explorer writes the log's header above the headings, as rows of a key and a value.
    above = (_cells(text, layout.separator) for text in head[: layout.line - 1])
    header = {row[0].strip(): row[1].strip() for row in above if len(row) > 1}
    return Table(_read_rows(path, layout), layout.names, layout.columns, header)


def _cells(text: str, separator: str) -> list[str]:
    return next(csv.reader([text[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _find_layout(head: list[str], plain: Names, required: tuple[str, ...]) -> _Layout:
    missing, may_be_log = lacking(plain, required, ()), set(required) <= BETAFLIGHT.keys()
    for (line, text), separator in itertools.product(enumerate(head[:HEAD_LINES], 1), ",;\t"):
        if "t" not in (lower := text.lower()):  # every heading for time has one
            continue
        headings = _cells(text, separator)
        is_log = may_be_log and re.search(r"(setpoint|adc) ?\[0\]", lower)
        names = BETAFLIGHT if is_log else plain
        columns = _match(headings, names)
        if not (absent := lacking(names, required, columns)):
            has_commas = separator != "," and any("," in row for row in head[line:])
            return _Layout(line, len(headings), separator, ".,"[has_commas], names, columns)
        missing = min(missing, absent, key=len)
    log = "a log of Betaflight (raw or as CSV), a Crazyflie or PX4, or " * may_be_log
    raise QuadError(
        f"no header names a column for {', '.join(missing)}: it must be {log}"
        f"a UTF-8 CSV with the columns {', '.join(lacking(plain, required, ()))}"
    )


def _match(headings: list[str], names: Names) -> dict[str, Column]:
    patterns = [pair for signal in names.values() for pair in signal.items()]
    columns: dict[str, Column] = {}
    for (position, heading), (name, pattern) in itertools.product(enumerate(headings), patterns):
        if (unit := _unit_in(heading, pattern)) is not None:
            if name in columns:
                raise QuadError(f"'{columns[name].heading}' and '{heading}' both name the {name}")
            columns[name] = Column(position, heading.strip(), unit)
    return columns


def _unit_in(heading: str, pattern: str) -> str | None:
    """The unit that a heading gives, which may be empty; None if it is another column's."""
    words = re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", heading).strip().casefold())
    found = re.fullmatch(f"(?:{pattern}){_UNIT}", words)
    return (found[1] or found[2] or "").replace("_", "/") if found else None


def _read_rows(path: Path, layout: _Layout) -> pd.DataFrame:
    """The wanted columns as numbers, indexed by line. In chunks, so the others never pile up."""
    chunks, rows = [], 0
    with pd.read_csv(
        path,
        sep=layout.separator,
        decimal=layout.decimal,
        skiprows=layout.line - 1,
        header=None,
        names=range(layout.width + 1),  # one spare, which a ragged row fills
        na_values={column.position: [column.heading] for column in layout.columns.values()},
        skipinitialspace=True,
        skip_blank_lines=False,
        encoding="utf-8-sig",
        encoding_errors="replace",
        chunksize=100_000,
        low_memory=False,
    ) as reader:
        for chunk in reader:
            chunk.index += layout.line
            chunk = chunk.drop(layout.line, errors="ignore").dropna(how="all")
            if line := chunk[layout.width].first_valid_index():
                raise QuadError(f"line {line} has more fields than the headings: decimal commas?")
            numbers = {
                name: modes_as_bits(chunk[column.position])
                if name in BETAFLIGHT["modes"]
                else _numbers(chunk, column, layout.decimal)
                for name, column in layout.columns.items()
            }
            chunks.append(pd.DataFrame(numbers))
            if (rows := rows + len(chunk)) > MAX_ROWS:
                raise QuadError(f"it is over the limit of {MAX_ROWS:,} rows")
    return pd.concat(chunks)


def _numbers(chunk: pd.DataFrame, column: Column, decimal: str) -> pd.Series:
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
