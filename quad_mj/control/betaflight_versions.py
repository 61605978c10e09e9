"""What each version of Betaflight calls the gains, and how high it lets them go."""

import re
from collections.abc import Mapping

import numpy as np

from quad_mj.control.betaflight_tune import AXES, GAIN_NAMES, HIGHEST_GAINS

Version = tuple[int, int]
OLDEST, NEWEST = (4, 0), (2025, 12)  # the release after 4.5 took its date for a number
WITH_BOOST, WITH_SLIDERS, WITH_D_MAX = (4, 1), (4, 3), (4, 6)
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


def settings(gains: np.ndarray, version: Version) -> dict[str, int]:
    """Gains in the order of `GAIN_NAMES`, as this version's command line takes them."""
    ours = dict(zip(GAIN_NAMES, map(round, gains.tolist()), strict=True))
    theirs: dict[str, int] = {}
    for axis in AXES:
        lower, upper = ours[f"d_{axis}"], max(ours[f"d_{axis}"], ours[f"d_max_{axis}"])
        rises = upper > lower  # a second D of 0 keeps D constant
        if version >= WITH_D_MAX:
            d = {"d": lower, "d_max": upper * rises}
        else:
            d = {"d": upper, "d_min": max(lower, 1) * rises}
        terms = {"p": ours[f"p_{axis}"], "i": ours[f"i_{axis}"], **d, "f": ours[f"f_{axis}"]}
        theirs |= {f"{term}_{axis}": value for term, value in terms.items()}
    if version >= WITH_SLIDERS:
        return theirs | {name: ours[name] for name in GAIN_NAMES if "feedforward" in name}
    return theirs | ({"ff_boost": ours["feedforward_boost"]} if version >= WITH_BOOST else {})
