"""Raw Betaflight logs: the flights in a file, with the header and any field of each."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from quad_mj.common import QuadError
from quad_mj.control.betaflight.tune import SETTINGS, version_of
from quad_mj.logs.formats import frames
from quad_mj.logs.formats.signals import BETAFLIGHT, MAX_ROWS, Table, lacking

MAX_BYTES, MAX_FLIGHTS, MAX_FIELDS, MAX_HEADER_BYTES = 600_000_000, 2000, 256, 32_000
MARKER = b"H Product:Blackbox flight data recorder by Nicholas Sherlock"
MOST_LISTED = 20
_HEADER_LINE = re.compile(rb"^H ([\w .]{1,60}):([^\x00-\x1f]*)\n", re.MULTILINE)
_FREE_TEXT = re.compile("date|name|board|uid", re.IGNORECASE)
_ENCODINGS = {
    *(frames.SIGNED_VB, frames.UNSIGNED_VB, frames.NEG_14BIT, frames.NULL),
    *(frames.TAG8_8SVB, frames.TAG2_3S32, frames.TAG8_4S16),
}
# The predictors that add a constant, and the header line that holds it.
_OFFSET_LINES = {4: "minthrottle", 9: "vbatref", 11: "motorOutput"}
_OFFSETS = {0: 0, 6: 0, 8: 1500}  # 6 counts iterations, which are of use only in I frames
_FROM_HISTORY = {frames.PREVIOUS, frames.STRAIGHT_LINE, frames.AVERAGE}


@dataclass(frozen=True)
class Flight:
    """What was logged between arming and disarming."""

    header: dict[str, str]
    payload: np.ndarray
    damaged_header_lines: int

    @classmethod
    def parse(cls, data: bytes, start: int, end: int) -> "Flight":
        head = data[start : min(end, start + MAX_HEADER_BYTES)]
        lines = list(_HEADER_LINE.finditer(head))
        header = {line[1].decode(): line[2].decode(errors="replace") for line in lines}
        # A colon is left by two lines that ran together, unless the line holds free text.
        joined = [key for key in header if ":" in header[key] and not _FREE_TEXT.search(key)]
        size = lines[-1].end() if lines else 0
        payload = np.frombuffer(data, np.uint8)[start + size : end]
        erased = np.argmax(payload[::-1] != 0xFF) if len(payload) else 0  # flash never written
        between = _HEADER_LINE.sub(b"\n", head[:size]).split(b"\n")
        damaged = max(sum(map(bool, between + joined)), _missing_lines(header))
        return cls(header, payload[: len(payload) - erased], damaged)

    @cached_property
    def names(self) -> list[str]:
        return self.header.get("Field I name", "").split(",")

    @cached_property
    def survey(self) -> tuple[int, int, int, int]:
        """Its sound frames, their microseconds, its damaged places, and its pauses' length."""
        return frames.decode(self.payload, self._format, np.zeros(0, int), np.zeros((0, 0), "i4"))

    @cached_property
    def fault(self) -> str:
        """Why it cannot be read, if so."""
        try:
            return "" if self.survey[0] > 1 else "damaged throughout" if self.survey[2] else "empty"
        except QuadError as error:
            return str(error)

    @property
    def seconds(self) -> float:
        return 0 if self.fault else self.survey[1] / 1e6

    def fields(self, names: Iterable[str]) -> pd.DataFrame:
        """The integers of those main or slow fields that it has, in a row for each sound frame."""
        slow = self.header.get("Field S name", "").split(",")
        known = self.names + slow * (len(slow) == len(self._format.encodings[frames.SLOW]))
        present = [name for name in names if name in known and name != "time"]
        if (rows := self.survey[0]) > MAX_ROWS:
            raise QuadError(f"it is over the limit of {MAX_ROWS:,} rows")
        wanted = np.array([frames.TIME, *map(known.index, present)])
        values = np.empty((rows, len(wanted)), np.int32)
        frames.decode(self.payload, self._format, wanted, values)
        table = pd.DataFrame(values[:, 1:], columns=present, copy=False)
        steps = np.diff(values[:, 0], prepend=np.int32(0)).view(np.uint32)  # the clock wraps
        table.insert(0, "time", np.cumsum(steps, dtype=np.int64))
        return table

    @cached_property
    def _format(self) -> frames.Format:
        if self._numbers("Data version") != [2]:
            raise QuadError("its data version is not 2")
        if self.names[:2] != ["loopIteration", "time"] or len(self.names) > MAX_FIELDS:
            raise QuadError("its header is damaged at 'Field I name'")
        interval, *_ = self._numbers("I interval")
        *logged, every = self._numbers("P interval")  # n, or a fraction such as 1/4
        if not 0 < interval <= 65536:
            raise QuadError("its header is damaged at 'I interval'")
        share, later = max(logged, default=1), np.arange(1, interval)
        inter_frames = int(((later + share - 1) % every < share).sum()) if every else 0
        encodings = tuple(map(self._encodings, "IPSGH"))
        predictors = self._predictors("I"), self._predictors("P")
        motor_0 = self.names.index("motor[0]") if "motor[0]" in self.names else 0
        return frames.Format(encodings, predictors, motor_0, interval, 1 + inter_frames)

    def _numbers(self, key: str, count: int | None = None) -> list[int]:
        words = re.split("[,/]", self.header.get(key, ""))
        is_whole = count in (None, len(words)) and len(words) <= MAX_FIELDS
        if not is_whole or not all(re.fullmatch(" *[0-9]{1,9}", word) for word in words):
            raise QuadError(f"its header is damaged at '{key}'")
        return list(map(int, words))

    def _encodings(self, kind: str) -> np.ndarray:
        key, is_main = f"Field {kind} encoding", kind in "IP"
        if not is_main and key not in self.header:
            return np.zeros(0, int)
        encodings = self._numbers(key, len(self.names) if is_main else None)
        if unknown := set(encodings) - _ENCODINGS:
            raise QuadError(f"it has encoding {min(unknown)}, which is not Betaflight's")
        return np.array(encodings)

    def _predictors(self, kind: str) -> np.ndarray:
        """Each field's predictor, and the constant that it adds."""
        predictors = self._numbers(f"Field {kind} predictor", len(self.names))
        offsets = _OFFSETS | dict.fromkeys({frames.MOTOR_0, *_FROM_HISTORY}, 0)
        offsets |= {p: self._numbers(key)[0] for p, key in _OFFSET_LINES.items() if p in predictors}
        if unknown := set(predictors) - set(offsets):
            raise QuadError(f"it has predictor {min(unknown)}, which is not Betaflight's")
        return np.array([(predictor, offsets[predictor]) for predictor in predictors])


def _missing_lines(header: dict[str, str]) -> int:
    """Of those that a board writes in its version."""
    if not header.keys() & {"Firmware date", "gyro_scale", "debug_mode"}:
        return 0
    version, missing = list(version_of(header) or (4, 2)), 0
    for row in SETTINGS["expected_lines"]:
        is_on = "only_with" not in row or header.get(row["only_with"]) == "1"
        if is_on and row["since"] <= version:
            pattern = re.compile(f"({row['keys']}):" + ",".join(["[0-9]+"] * row["numbers"]))
            found = sum(bool(pattern.fullmatch(":".join(line))) for line in header.items())
            missing += max(row["lines"] - found, 0)
    return missing


def flights(path: Path) -> list[Flight]:
    """All that a raw log holds, the empty and the damaged too, as `blackbox_decode` counts them."""
    if path.stat().st_size > MAX_BYTES:
        raise QuadError(f"it is over the limit of {MAX_BYTES:,} bytes for a raw log")
    data = path.read_bytes()
    starts = [found.start() for found in islice(re.finditer(MARKER, data), MAX_FLIGHTS + 1)]
    if not starts:
        raise QuadError("it has no Blackbox header: it is empty, or not a Betaflight log")
    if len(starts) > MAX_FLIGHTS:
        raise QuadError(f"it is over the limit of {MAX_FLIGHTS:,} flights")
    return [Flight.parse(data, *span) for span in pairwise([*starts, len(data)])]


def read(path: Path, number: int | None, required: tuple[str, ...]) -> Table:
    """That flight, counted from 1, or else the longest."""
    found = dict(enumerate(flights(path), 1))
    if number is not None and number not in found:
        raise QuadError(f"there is no flight {number}. {_listing(found)}")
    number = number or max(found, key=lambda n: found[n].seconds)
    if (flight := found[number]).fault:
        others = f". {_listing(found)}" if len(found) > 1 else ""
        raise QuadError(f"flight {number} cannot be read: {flight.fault}{others}")
    if absent := lacking(BETAFLIGHT, required, flight.names):
        raise QuadError(
            f"it has no {', '.join(absent)}: log with Betaflight 4.0 or later, with the "
            "accelerometer on and no blackbox_disable_ setting"
        )
    notes = [f"{_listing(found)} This is flight {number}."] if len(found) > 1 else []
    if flight.damaged_header_lines:
        notes.append(
            f"Damaged lines of the header: {flight.damaged_header_lines}. "
            "Gains or filters that were flown may be missing from it."
        )
    if damage := flight.survey[2]:
        notes.append(f"Damaged places that were skipped: {damage}.")
    numbers = flight.fields([*chain(*BETAFLIGHT.values()), "failsafePhase"])
    paused_s, damaged_lines = flight.survey[3] / 1e6, flight.damaged_header_lines
    return Table(numbers, BETAFLIGHT, {}, flight.header, notes, paused_s, damaged_lines)


def _listing(found: dict[int, Flight]) -> str:
    told = [n for n, flight in found.items() if flight.fault != "empty"]
    shown = sorted(sorted(told, key=lambda n: -found[n].seconds)[:MOST_LISTED])
    entries = [f"{n} ({found[n].fault or f'{found[n].seconds:.1f} s'})" for n in shown]
    rest = {"shorter": len(told) - len(shown), "empty": len(found) - len(told)}
    entries += [f"{count} {kind}" for kind, count in rest.items() if count]
    return f"Flights in the file, of {len(found)}: {', '.join(entries)}."
