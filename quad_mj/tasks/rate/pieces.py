"""One long flight as pieces that fly side by side, which is many times quicker."""

import numpy as np
from scipy.spatial.transform import Rotation

from quad_mj.tasks.fleet import Flight
from quad_mj.tasks.rate.commands import Commands

PIECE_MS, LEAD_IN_MS = 3000, 1000  # a lead-in is flown, so that the controller settles, and dropped


def cut(whole: Commands, hover: float) -> Commands:
    """Piece k starts k × `PIECE_MS` into the flight, so the first one keeps its lead-in."""
    if whole.duration_ms <= (length := LEAD_IN_MS + PIECE_MS):
        return whole
    starts = np.arange(0, whole.duration_ms - LEAD_IN_MS, PIECE_MS)
    (knots_ms,), ticks = whole.times_ms, np.tile(np.arange(float(length)), (len(starts), 1))
    (throttle,) = np.broadcast_to(whole.collective, whole.times_ms.shape)
    signals = (throttle, *whole.setpoint[0].T)
    collective, *rates = (np.interp(starts[:, None] + ticks, knots_ms, x) for x in signals)
    # A controller remembers that it has taken off, so remind it of the highest throttle so far.
    highest = np.interp(starts, knots_ms, np.maximum.accumulate(throttle))
    collective[:, 0] = np.maximum(collective[:, 0], np.minimum(highest, hover))
    return Commands(ticks, np.stack(rates, axis=-1), collective, length)


def stitched(pieces: Flight, duration_ms: int) -> Flight:
    """From signals of (time, piece, …). Each piece is turned to go on from the last's attitude."""
    quat = pieces["quat"]
    for piece in range(1, quat.shape[1]):
        end = Rotation.from_quat(quat[-1, piece - 1], scalar_first=True)
        own = Rotation.from_quat(quat[:, piece], scalar_first=True)
        quat[:, piece] = (end * own[LEAD_IN_MS - 1].inv() * own).as_quat(scalar_first=True)
    return {
        name: np.concatenate([x[:LEAD_IN_MS, 0], *x[LEAD_IN_MS:].swapaxes(0, 1)])[:duration_ms]
        for name, x in pieces.items()
    }
