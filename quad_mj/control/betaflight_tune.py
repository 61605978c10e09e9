"""A Betaflight tune: its defaults, and how to read one from the header of a log."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from quad_mj.checking import Section, checked

AXES = ("roll", "pitch", "yaw")
TERMS = ("p", "i", "d", "d_max", "f")  # `d` is the lower D gain, and `d_max` that of fast moves
SHARED = ("feedforward_boost", "feedforward_jitter_factor")
GAIN_NAMES = (*(f"{term}_{axis}" for axis in AXES for term in TERMS), *SHARED)
DEFAULT_GAINS = np.array([45, 80, 30, 40, 120, 47, 84, 34, 46, 125, 45, 80, 0, 0, 120, 15, 7.0])
HIGHEST_GAINS = np.array([250, 250, 250, 250, 1000] * 3 + [50, 20.0])  # that the firmware takes
DSHOT_STOPPED, DSHOT_FULL = 48, 2047

Byte = Annotated[int, Field(ge=0, le=255)]
Percent = Annotated[int, Field(ge=0, le=100)]
Hertz = Annotated[int, Field(ge=0, le=4000)]  # 0 turns a filter off
FilterType = Annotated[int, Field(ge=0, le=3)]  # PT1, biquad, PT2 or PT3
Limit = Annotated[int, Field(ge=100, le=1000)]


class Options(Section):
    """All of a tune but its gains, under the firmware's names and in its units."""

    pidsum_limit: Limit = 500
    pidsum_limit_yaw: Limit = 400
    iterm_relax: Annotated[int, Field(ge=0, le=4)] = 1  # off, roll and pitch, or all (2 and 4)
    iterm_relax_cutoff: Annotated[int, Field(ge=1, le=100)] = 15
    anti_gravity_gain: Byte = 80
    d_max_gain: Percent = 37
    d_max_advance: Byte = 20
    dterm_lpf1_type: FilterType = 0
    dterm_lpf1_static_hz: Hertz = 75
    dterm_lpf1_dyn_min_hz: Hertz = 75
    dterm_lpf1_dyn_max_hz: Hertz = 150
    dterm_lpf1_dyn_expo: Annotated[int, Field(ge=0, le=10)] = 5
    dterm_lpf2_type: FilterType = 0
    dterm_lpf2_static_hz: Hertz = 150
    yaw_lowpass_hz: Hertz = 100
    feedforward_smooth_factor: Annotated[int, Field(ge=0, le=95)] = 65
    feedforward_averaging: Annotated[int, Field(ge=0, le=3)] = 1
    tpa_mode: Annotated[int, Field(ge=0, le=2)] = 1  # 1 lowers D alone, and the others P too
    tpa_rate: Percent = 65
    tpa_breakpoint: Annotated[int, Field(ge=750, le=2250)] = 1350
    idle: Annotated[float, Field(ge=0, le=0.3)] = 0.055  # the lowest motor command


_BEFORE_4_3 = {
    "d_max_gain": "d_min_gain",
    "d_max_advance": "d_min_advance",
    "dterm_lpf1_type": "dterm_filter_type",
    "dterm_lpf1_static_hz": "dterm_lowpass_hz",
    "dterm_lpf1_dyn_hz": "dterm_lowpass_dyn_hz",
    "dterm_lpf2_type": "dterm_filter2_type",
    "dterm_lpf2_static_hz": "dterm_lowpass2_hz",
    "ff_weight": "feedforward_weight",
    "feedforward_boost": "ff_boost",
    "feedforward_smooth_factor": "ff_smooth_factor",
}
_OLD_ANTI_GRAVITY = 3500  # the default until 4.4, when 80 took its place


def has_tune(header: Mapping[str, str]) -> bool:
    return all(len(numbers_of(header, f"{axis}PID")) >= 3 for axis in AXES)


def gains_of(header: Mapping[str, str]) -> np.ndarray:
    """In the order of `GAIN_NAMES`. What the header lacks has its default."""
    if not has_tune(header):
        return DEFAULT_GAINS.copy()
    p, i, d = np.array([numbers_of(header, f"{axis}PID")[:3] for axis in AXES], float).T
    if len(d_min := numbers_of(header, "d_min")) == 3:  # until 4.5 the PID line has the upper D
        d, d_max = np.where(d_min, np.minimum(d_min, d), d), d
    else:
        d_max = np.maximum(d, upper if len(upper := numbers_of(header, "d_max")) == 3 else d)
    if len(f := numbers_of(header, "ff_weight")) != 3:
        f = DEFAULT_GAINS[TERMS.index("f") :: len(TERMS)].tolist()
    defaults = zip(SHARED, DEFAULT_GAINS[-len(SHARED) :], strict=True)
    shared = [(*numbers_of(header, name), default)[0] for name, default in defaults]
    return np.concatenate([np.transpose([p, i, d, d_max, f]).ravel(), shared])


def options_of(header: Mapping[str, str]) -> Options:
    found: dict[str, Any] = {
        name: numbers[0] for name in Options.model_fields if (numbers := numbers_of(header, name))
    }
    if len(cutoffs := numbers_of(header, "dterm_lpf1_dyn_hz")) == 2:
        found["dterm_lpf1_dyn_min_hz"], found["dterm_lpf1_dyn_max_hz"] = cutoffs
    if found.get("anti_gravity_gain", 0) >= 1000:
        found["anti_gravity_gain"] = min(found["anti_gravity_gain"] * 80 // _OLD_ANTI_GRAVITY, 250)
    if averaged := numbers_of(header, "ff_interpolate_sp"):  # it counts off and on first
        found["feedforward_averaging"] = max(averaged[0] - 1, 0)
    lowest, highest = (*numbers_of(header, "motorOutput"), 0, 0)[:2]
    if highest == DSHOT_FULL and lowest > DSHOT_STOPPED:  # a dynamic idle is near the default
        found["idle"] = (lowest - DSHOT_STOPPED) / (DSHOT_FULL - DSHOT_STOPPED)
    return checked(Options, found, "the log's header")


def has_feature(header: Mapping[str, str], bit: int) -> bool | None:
    """None if the header lists no features."""
    mask = re.fullmatch("-?[0-9]{1,10}", header.get("features", "").strip())
    return mask and bool(int(mask[0]) >> bit & 1)


def numbers_of(header: Mapping[str, str], name: str) -> list[int]:
    text = header.get(name) or header.get(_BEFORE_4_3.get(name, ""), "")
    return [int(word) for word in re.findall("[0-9]{1,5}", text)]
