"""The logs of a Crazyflie's uSD deck: a list of event types, then their records, then a CRC."""

import re
import zlib
from collections.abc import Collection
from pathlib import Path

import numpy as np

from quad_mj.common import QuadError
from quad_mj.logs.flight_log import FlightLog, joined, streams_in

FIRST_BYTES = rb"\xbc.\x00"
NO_RPM = 65535  # the speed of a rotor that sent none
# For each version: a time stamp's type, its unit, and its bytes, of which the highest are zero.
_STAMPS = {1: ("<u4", 1e-3, rb".{3}\0"), 2: ("<u8", 1e-6, rb".{5}\0{3}")}
_FOR_FIT = "list gyro.x to z, acc.z and motor.m1 to m4 in the card's config.txt, at 500 Hz or more"
_FOR_REPLAY = (
    "fly the PID controller, and list controller.rollRate, pitchRate and yawRate in the card's "
    "config.txt"
)


def read(path: Path, required: Collection[str]) -> FlightLog:
    data = path.read_bytes()
    if data[1] not in _STAMPS:
        raise QuadError(f"it is a Crazyflie log of version {data[1]}, and only 1 and 2 are read")
    stamp, seconds, pattern = _STAMPS[data[1]]
    types, start = _event_types(data, stamp)
    is_whole = zlib.crc32(data[:-4]).to_bytes(4, "little") == data[-4:]
    events, notes = _events(data[start : -4 if is_whole else None], types, pattern, is_whole)
    records = [{name: each[name] for name in each.dtype.names or ()} for each in events]
    records = [record | {"time": seconds * record["time"]} for record in records]
    found = dict([*streams_in(records, "crazyflie")][::-1])  # the first of each signal
    if rpm := found.get("rpm"):
        rpm.values[rpm.values == NO_RPM] = np.nan
    # The rate setpoints are nearly always the attitude loop's answers, which would mislead a fit.
    is_replay = "setpoint" in required
    if "setpoint" in found and not (is_replay and found["setpoint"].values.any()):
        del found["setpoint"]
    return joined(found, required, _FOR_REPLAY if is_replay else _FOR_FIT, notes, is_whole)


def _event_types(data: bytes, stamp: str) -> tuple[dict[bytes, np.dtype], int]:
    """The record of each type by its id, and where the records start."""
    types, at = {}, 5
    for _ in range(int.from_bytes(data[3:5], "little")):
        head = re.compile(rb"(..)\w+\0(.)\0", re.DOTALL).match(data, at)
        listing = rb"(?:[\w.]+\([bBhHiIfe]\)\0){%d}" % (head[2][0] if head else 0)
        if not head or not (listed := re.compile(listing).match(data, head.end())):
            raise QuadError("it is a Crazyflie log whose list of variables is damaged or cut off")
        fields = {"id": "<u2", "time": stamp}
        for name, code in re.findall(r"([\w.]+)\((.)", listed[0].decode()):
            fields[f"{name} {len(fields)}" if name in fields else name] = f"<{code}"
        types[head[1]], at = np.dtype(list(fields.items())), listed.end()
    return types, at


def _events(
    data: bytes, types: dict[bytes, np.dtype], stamp: bytes, is_whole: bool
) -> tuple[list[np.ndarray], list[str]]:
    """Each type's records, the most numerous first. One counts if the next starts at its end."""
    starts = {key: re.escape(key) + stamp for key in types}
    records = (
        starts[key] + b".{%d}" % (t.itemsize - t["time"].itemsize - 2) for key, t in types.items()
    )
    pattern = rb"(?:%b)(?=%b|.{0,9}\Z)" % (b"|".join(records), b"|".join(starts.values()))
    kept = {key: bytearray() for key in types}
    end = damage = 0
    for record in re.finditer(pattern, data, re.DOTALL) if types else ():
        kept[record[0][:2]] += record[0]
        damage, end = damage + (record.start() != end), record.end()
    if not is_whole and not damage and len(data) - end == 4 and data[end:-2] not in types:
        raise QuadError("its checksum fails, and the damage cannot be found: copy it again")
    notes = [f"Damaged places that were skipped: {damage}."] if damage else []
    if not is_whole and not damage:
        notes.append("The log has no proper end: it was read as far as it is sound.")
    events = [np.frombuffer(kept[key], types[key]) for key in types]
    return sorted(events, key=len, reverse=True), notes
