"""Writes raw Betaflight logs, so that the decoder can be tested without anyone's flights."""

import itertools

import numpy as np

MARKER = b"H Product:Blackbox flight data recorder by Nicholas Sherlock\n"
END = b"E\xffEnd of log\x00"
# Betaflight's own layout: each field's I predictor, I encoding, P predictor and P encoding.
FIELDS = {
    "loopIteration": (0, 1, 6, 9),
    "time": (0, 1, 2, 0),
    **{f"axisI[{n}]": (0, 0, 1, 7) for n in range(3)},
    **{f"rcCommand[{n}]": (0, int(n == 3), 1, 8) for n in range(4)},
    **{f"setpoint[{n}]": (0, 0, 1, 8) for n in range(4)},
    "vbatLatest": (9, 3, 1, 6),
    "rssi": (0, 1, 1, 6),
    **{f"gyroADC[{n}]": (0, 0, 3, 0) for n in range(3)},
    **{f"gyroUnfilt[{n}]": (0, 0, 3, 0) for n in range(3)},
    "accSmooth[2]": (0, 0, 3, 0),
    **{f"motor[{n}]": (5, 0, 3, 0) if n else (11, 1, 3, 0) for n in range(4)},
    **{f"eRPM[{n}]": (0, 1, 1, 0) for n in range(4)},
}
FRAMES_PER_GROUP, ITERATIONS_PER_FRAME, VBATREF, MIN_MOTOR = 16, 4, 1650, 48


def unsigned(value):
    value &= 0xFFFFFFFF
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + unsigned(value >> 7)


def signed(value):
    value = (value + 2**31) % 2**32 - 2**31
    return unsigned(2 * value if value >= 0 else -2 * value - 1)


def fits(value, bits):
    return -(2 ** (bits - 1)) <= value < 2 ** (bits - 1)


def from_bits(text):
    text += "0" * (-len(text) % 8)
    return bytes(int(text[n : n + 8], 2) for n in range(0, len(text), 8))


def bits(value, width):
    return format(value % 2**width, f"0{width}b") if width else ""


def tag8_8svb(values):
    present = sum(1 << n for n, value in enumerate(values) if value)
    tagged = bytes([present]) + b"".join(signed(value) for value in values if value)
    return tagged if len(values) > 1 else signed(values[0])


def tag2_3s32(values):
    for width, pattern in ((2, "00{}{}{}"), (4, "0100{}{}{}"), (6, "10{}00{}00{}")):
        if all(fits(value, width) for value in values):
            return from_bits(pattern.format(*(bits(value, width) for value in values)))
    sizes = [next(n for n in (1, 2, 3, 4) if fits(value, 8 * n)) for value in values]
    lead = from_bits("11" + "".join(bits(size - 1, 2) for size in reversed(sizes)))
    return lead + b"".join(
        value.to_bytes(size, "little", signed=True)
        for value, size in zip(values, sizes, strict=True)
    )


def tag8_4s16(values):
    widths = [next(w for w in (4, 8, 16) if fits(value, w)) if value else 0 for value in values]
    lead = "".join(bits((0, 4, 8, 16).index(width), 2) for width in reversed(widths))
    return from_bits(lead + "".join(map(bits, values, widths)))


def encoded(residuals, encodings):
    single = {0: signed, 1: unsigned, 3: lambda value: unsigned(-value & 0x3FFF), 9: lambda _: b""}
    grouped = {6: (8, tag8_8svb), 7: (3, tag2_3s32), 8: (4, tag8_4s16)}
    pieces = []
    for encoding, run in itertools.groupby(zip(encodings, residuals, strict=True), lambda x: x[0]):
        values = [value for _, value in run]
        if encoding in single:
            pieces += map(single[encoding], values)
        else:
            size, write = grouped[encoding]
            pieces += (write(values[n : n + size]) for n in range(0, len(values), size))
    return b"".join(pieces)


def header(names, **lines):
    layout = [",".join(map(str, row)) for row in zip(*map(FIELDS.get, names), strict=True)]
    keys = ("Field I predictor", "Field I encoding", "Field P predictor", "Field P encoding")
    lines = {
        "Data version": 2,
        "Field I name": ",".join(names),
        **dict(zip(keys, layout, strict=True)),
        "Field S name": "flightModeFlags,stateFlags,failsafePhase,rxSignalReceived,rxFlightChannelsValid",
        "Field S encoding": "1,1,7,7,7",
        "Field G encoding": "1,1,0,0",
        "Field H encoding": "0,0",
        "Firmware revision": "Betaflight 4.5.1",
        "I interval": FRAMES_PER_GROUP * ITERATIONS_PER_FRAME,
        "P interval": ITERATIONS_PER_FRAME,
        "motorOutput": f"{MIN_MOTOR},2047",
        "acc_1G": 2048,
        "vbatref": VBATREF,
    } | lines
    return MARKER + "".join(f"H {key}:{value}\n" for key, value in lines.items()).encode()


def frames(table, first_iteration=0):
    """The bytes of a frame for each row. The table has all its fields but loopIteration."""
    names = ["loopIteration", *table]
    iterations = first_iteration + ITERATIONS_PER_FRAME * np.arange(len(table["time"]))
    rows = np.column_stack([iterations, *table.values()]).astype(int)
    i_predictors, i_encodings, p_predictors, p_encodings = zip(*map(FIELDS.get, names), strict=True)
    motor_0 = names.index("motor[0]")
    written, last, before = [], None, None
    for number, row in enumerate(rows):
        if number % FRAMES_PER_GROUP == 0:
            guesses = {0: 0, 5: row[motor_0], 9: VBATREF, 11: MIN_MOTOR}
            residuals = row - [guesses[predictor] for predictor in i_predictors]
            written.append(b"I" + encoded(residuals.tolist(), i_encodings))
            last = row
        else:
            guesses = {1: last, 2: 2 * last - before, 3: np.trunc((last + before) / 2), 6: row}
            residuals = row - [int(guesses[p][n]) for n, p in enumerate(p_predictors)]
            written.append(b"P" + encoded(residuals.tolist(), p_encodings))
        last, before = row, last
    return written


def slow(modes, failsafe_phase=0):
    return b"S" + encoded([modes, 0, failsafe_phase, 1, 1], [1, 1, 7, 7, 7])


def flight(table, modes=None, **lines):
    """`modes` gives the bits of the mode switches from some rows on: {0: 1, 500: 3}."""
    written = frames(table)
    for row, switches in (modes or {}).items():
        written[row] = slow(switches) + written[row]
    return header(["loopIteration", *table], **lines) + b"".join(written) + END
