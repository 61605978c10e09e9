"""When Betaflight levelled the craft itself, by the mode switches that it logs."""

import numpy as np
import pandas as pd

from quad_mj.control.betaflight.versions import version_of
from quad_mj.logs.formats.signals import UNKNOWN, Table

ANGLE, HORIZON = 1, 2  # their bits in every version
# From each version on, the bits of failsafe, rescue, and the holding of altitude or position.
_AUTOMATIC = {(4, 0): (6, 7), (4, 6): (4, 8, 9, 10), (2026, 6): (4, 8, 9, 10, 11)}
# Most builds of blackbox_decode take the names from a list that is one bit out: they call
# arming ANGLE_MODE, angle HORIZON_MODE, horizon MAG, and rescue UNUSED or AUTOTUNE.
_LEVELLING_NAMES = (
    r"\b(?:ANGLE|HORIZON(?:_MODE)?|ANGLE_MODE\|MAG|UNUSED|AUTOTUNE"
    r"|ALTHOLD|POSHOLD|GPSRESCUE|FAILSAFE|AUTOPILOT)\b"
)


def as_bits(cells: pd.Series) -> pd.Series:
    """A CSV's modes, which are numbers or names. A name that levels gives angle mode's bit."""
    named = cells.astype("string").str.contains(_LEVELLING_NAMES, case=False).astype("Int64")
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    bits = numbers.where(numbers.abs() < 2**32, named.astype(float) * (1 << ANGLE))
    return bits.fillna(UNKNOWN)


def self_levelling(table: Table) -> np.ndarray | None:
    """(k,). Rows whose mode was lost count as levelled if the mode before or after them is."""
    if not table.has("modes") or ((modes := table.values("modes")[:, 0]) == UNKNOWN).all():
        return None
    version = version_of(table.header) or (0, 0)
    automatic = [bits for since, bits in _AUTOMATIC.items() if since <= version] or [()]
    mask = sum(1 << bit for bit in (ANGLE, HORIZON, *automatic[-1]))
    levelled = modes.astype(np.int64) & mask != 0
    if "failsafePhase" in table.numbers:  # a lost link starts a landing or a rescue, with no switch
        levelled |= table.numbers["failsafePhase"].to_numpy() > 0
    known = pd.Series(levelled, dtype=float).mask(modes == UNKNOWN)
    return ((known.ffill() == 1) | (known.bfill() == 1)).to_numpy()
