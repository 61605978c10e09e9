"""The binary frames of a Blackbox log, as Betaflight's "Blackbox Logging Internals" describes them.

An I frame stands alone, and the P frames after it hold differences: together they are a group.
Frames have no length and no checksum, so a group counts only when what follows it confirms it:
the next I frame in its exact place, a resumption after a pause, or the end of the flight.
"""

from typing import NamedTuple

import numpy as np

from quad_mj.common.kernel import kernel

INTRA, INTER, SLOW, GPS, GPS_HOME, EVENT, NO_FRAME = range(7)
KIND_OF = np.array([b"IPSGHE".find(byte) % 7 for byte in range(256)])  # by a frame's first byte
SIGNED_VB, UNSIGNED_VB, NEG_14BIT, TAG8_8SVB, TAG2_3S32, TAG8_4S16, NULL = 0, 1, 3, 6, 7, 8, 9
PREVIOUS, STRAIGHT_LINE, AVERAGE, MOTOR_0 = 1, 2, 3, 5
SYNC_BEEP, ADJUSTMENT, RESUME, DISARM, FLIGHT_MODE, END = 0, 13, 14, 15, 30, 255
END_TEXT = np.frombuffer(b"End of log", np.uint8)
ITERATION, TIME = 0, 1  # the first two fields of every main frame
MAX_STEP_US = 100_000
BROKEN = 1 << 60  # the position after something that cannot be read


class Format(NamedTuple):
    """What a header says of its frames. Each array has an entry for each field."""

    encodings: tuple[np.ndarray, ...]  # by the kind of frame, up to GPS_HOME
    predictors: tuple[np.ndarray, ...]  # of I and P, (fields, 2): each with the constant it adds
    motor_0: int  # the index of that field
    group_iterations: int
    group_frames: int


@kernel
def decode(data: np.ndarray, form: Format, wanted: np.ndarray, out: np.ndarray) -> tuple:
    """Put the wanted fields of the sound frames in `out`, as far as it has rows.

    Fields are counted through a main frame and on through the latest slow frame, whose fields
    are -1 while none is known. Returns the number of sound frames, the microseconds that they
    cover, the damaged places, and the microseconds of the pauses.
    """
    now, last, before = history = np.zeros((3, len(form.encodings[INTRA])), np.int64)
    raw = np.zeros(512, np.int64)
    slow = np.full(len(form.encodings[SLOW]), -1)
    at = rows = span = damage = paused = pending = pending_span = group_iteration = sound_time = 0
    resumed, group_start, is_lost = -1, 0, False
    while at < len(data):
        kind = KIND_OF[data[at]]
        if is_lost and kind != INTRA:
            at += 1
            continue
        if kind < EVENT:
            after = _fields(data, at + 1, form.encodings[kind], raw)
        else:
            after = _event(data, at + 1) if kind == EVENT else BROKEN
        if len(data) < after < BROKEN and not is_lost:  # the flight's end, or the power was cut
            break
        is_sound = after == len(data) or (after < len(data) and KIND_OF[data[after]] != NO_FRAME)
        if is_sound and kind in (INTRA, INTER):
            _predict(raw, form.predictors[kind], form.motor_0, history)
        step = _extended(now[TIME] - last[TIME], 32)  # the clock wraps after 71 minutes
        if is_sound and kind == INTRA:
            is_next = now[ITERATION] == group_iteration + form.group_iterations
            is_whole = is_next and pending == form.group_frames and 0 < step <= MAX_STEP_US
            if pending and (is_whole or (now[ITERATION] == resumed and step > 0)):
                rows, span, sound_time = rows + pending, span + pending_span, last[TIME]
                span, paused = span + step * is_whole, paused + step * (not is_whole)
            elif pending:
                damage, slow[:] = damage + 1, -1
            pending, pending_span, group_iteration, group_start = 0, 0, now[ITERATION], at
            is_later = not rows or _extended(now[TIME] - sound_time, 32) > 0
            is_sound = is_later and group_iteration % form.group_iterations == 0
            last[:] = now
        elif is_sound and kind == INTER:
            is_sound = 0 < pending < form.group_frames and 0 < step <= MAX_STEP_US
            pending_span += step
        elif is_sound and kind == SLOW:
            slow[:] = raw[: len(slow)]
        elif is_sound and kind == EVENT and data[at + 1] == RESUME:
            resumed = _unsigned(data, at + 2)[0]
        if not is_sound:
            damage += not is_lost
            at = 1 + (group_start if pending else at)  # a broken frame may run over a sound one
            pending, pending_span, is_lost, slow[:] = 0, 0, True, -1
            continue
        if kind in (INTRA, INTER):
            for field in range(len(now)):
                before[field], last[field] = last[field], now[field]
            if rows + pending < len(out):
                for column, field in enumerate(wanted):
                    value = now[field] if field < len(now) else slow[field - len(now)]
                    out[rows + pending, column] = value
            pending += 1
        at, is_lost = after, False
    return rows + pending, span + pending_span, damage, paused


@kernel
def _event(data: np.ndarray, at: int) -> int:
    event, text = _byte(data, at), data[at + 1 : at + 1 + len(END_TEXT)]
    if event == END and np.array_equal(text, END_TEXT[: len(text)]):
        return len(data) + 1  # what follows is not of this flight
    if event == ADJUSTMENT:  # what was adjusted, then a float or an integer
        return at + 6 if _byte(data, at + 1) > 127 else _unsigned(data, at + 2)[1]
    if event in (RESUME, FLIGHT_MODE):
        return _unsigned(data, _unsigned(data, at + 1)[1])[1]
    return _unsigned(data, at + 1)[1] if event in (SYNC_BEEP, DISARM) else BROKEN


@kernel
def _predict(raw: np.ndarray, predictors: np.ndarray, motor_0: int, history: np.ndarray) -> None:
    now, last, before = history[0], history[1], history[2]
    for field in range(len(predictors)):
        predictor, guess = predictors[field, 0], predictors[field, 1]
        if predictor == PREVIOUS:
            guess = last[field]
        elif predictor == STRAIGHT_LINE:
            guess = 2 * last[field] - before[field]
        elif predictor == AVERAGE:
            guess = int((last[field] + before[field]) / 2)  # towards zero, as in C
        elif predictor == MOTOR_0:
            guess = now[motor_0]
        now[field] = _extended(raw[field] + guess, 32)


@kernel
def _fields(data: np.ndarray, at: int, encodings: np.ndarray, raw: np.ndarray) -> int:
    """Read a frame's residuals into `raw`, and return where it ends."""
    field = 0
    while field < len(encodings):
        encoding, count = encodings[field], 1
        if encoding == SIGNED_VB:
            raw[field], at = _signed(data, at)
        elif encoding == UNSIGNED_VB:
            raw[field], at = _unsigned(data, at)
        elif encoding == NEG_14BIT:
            value, at = _unsigned(data, at)
            raw[field] = -_extended(value, 14)
        elif encoding == TAG8_8SVB:
            while count < min(8, len(encodings) - field) and encodings[field + count] == encoding:
                count += 1
            at = _tag8_8svb(data, at, raw[field : field + count])
        elif encoding == TAG2_3S32:
            at, count = _tag2_3s32(data, at, raw[field:]), 3
        elif encoding == TAG8_4S16:
            at, count = _tag8_4s16(data, at, raw[field:]), 4
        else:
            raw[field] = 0
        field += count
    return at if len(encodings) else BROKEN


@kernel
def _tag8_8svb(data: np.ndarray, at: int, values: np.ndarray) -> int:
    """A byte says which values are not zero. A value on its own has no such byte."""
    present, at = (_byte(data, at), at + 1) if len(values) > 1 else (1, at)
    for n in range(len(values)):
        values[n], at = _signed(data, at) if present >> n & 1 else (0, at)
    return BROKEN if present >> len(values) else at


@kernel
def _tag2_3s32(data: np.ndarray, at: int, values: np.ndarray) -> int:
    """Two bits say whether three values take 2, 4 or 6 bits each, or whole bytes."""
    lead = _byte(data, at)
    size = lead >> 6
    if size < 3:
        packed, stride = 0, 2 << size
        for n in range(size + 1):
            packed = packed << 8 | _byte(data, at + n)
        for n in range(3):
            values[n] = _extended(packed >> stride * (2 - n), 2 * size + 2)
        return at + size + 1
    at += 1
    for n in range(3):
        value, length = 0, (lead >> 2 * n & 3) + 1
        for place in range(length):
            value |= _byte(data, at + place) << 8 * place
        values[n], at = _extended(value, 8 * length), at + length
    return at


@kernel
def _tag8_4s16(data: np.ndarray, at: int, values: np.ndarray) -> int:
    """A byte says whether each of four values takes 0, 1, 2 or 4 nibbles."""
    sizes, nibble = _byte(data, at), 0
    for n in range(4):
        value, length = 0, (1 << (sizes >> 2 * n & 3)) >> 1
        for place in range(nibble, nibble + length):
            value = value << 4 | _byte(data, at + 1 + place // 2) >> 4 * (1 - place % 2) & 15
        values[n], nibble = _extended(value, 4 * length) if length else 0, nibble + length
    return at + 1 + (nibble + 1) // 2


@kernel
def _unsigned(data: np.ndarray, at: int) -> tuple[int, int]:
    """Seven bits a byte, lowest first; the top bit says that more follow."""
    value = 0
    for place in range(5):
        byte = _byte(data, at + place)
        value |= (byte & 127) << 7 * place
        if byte < 128:
            return value, at + place + 1
    return 0, BROKEN


@kernel
def _signed(data: np.ndarray, at: int) -> tuple[int, int]:
    zigzag, at = _unsigned(data, at)
    return zigzag >> 1 ^ -(zigzag & 1), at


@kernel
def _extended(value: int, bits: int) -> int:
    """The lowest bits, read as a signed number."""
    return value << 64 - bits >> 64 - bits


@kernel
def _byte(data: np.ndarray, at: int) -> int:
    return np.int64(data[at]) if at < len(data) else 0  # type: ignore[return-value]
