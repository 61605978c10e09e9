"""The version of Betaflight that a log names, and how high it lets the gains go."""

import re
from collections.abc import Mapping

import numpy as np

from quad_mj.control.betaflight.tune import GAIN_NAMES, HIGHEST_GAINS

Version = tuple[int, int]
OLDEST, NEWEST = (4, 0), (2025, 12)  # the release after 4.5 took its date for a number
WITH_BOOST, WITH_SLIDERS = (4, 1), (4, 3)
_HIGHEST_BEFORE_SLIDERS = np.array([200, 200, 100, 200, 1000] * 3 + [50, 0.0])


def version_of(header: Mapping[str, str]) -> Version | None:
    """None if a log's header names no version of Betaflight."""
    revision = header.get("Firmware revision", "")
    found = re.match(r"Betaflight ([0-9]{1,4})\.([0-9]{1,2})\b", revision, re.IGNORECASE)
    if not found:
        return None
    version = int(found[1]), int(found[2])
    return min(version, (4, 5)) if "d_min" in header else version  # as early builds of 4.6 have


def highest_gains(version: Version | None) -> np.ndarray:
    """In the order of `GAIN_NAMES`. It is 0 for a gain that this version lacks."""
    if version is None or version >= WITH_SLIDERS:
        return HIGHEST_GAINS.copy()
    lacks = [name == "feedforward_boost" and version < WITH_BOOST for name in GAIN_NAMES]
    return np.where(lacks, 0.0, _HIGHEST_BEFORE_SLIDERS)
