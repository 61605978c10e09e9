"""A Betaflight tune: its defaults, how a log gives it and a pilot types it, what is unmodelled."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field, create_model

from quad_mj.common import QuadError, files
from quad_mj.common.checking import Section, checked

AXES = ("roll", "pitch", "yaw")
TERMS = ("p", "i", "d", "d_max", "f")  # `d` is the lower D gain, and `d_max` that of fast moves
SHARED = ("feedforward_boost", "feedforward_jitter_factor")
GAIN_NAMES = (*(f"{term}_{axis}" for axis in AXES for term in TERMS), *SHARED)
DEFAULT_GAINS = np.array([45, 80, 30, 40, 120, 47, 84, 34, 46, 125, 45, 80, 0, 0, 120, 15, 7.0])
HIGHEST_GAINS = np.array([250, 250, 250, 250, 1000] * 3 + [50, 20.0])  # that the firmware takes
DSHOT, PWM = (48, 2047), (1000, 2000)  # the commands for a stopped motor and for full power
FIRST_DSHOT_PROTOCOL, LOWEST_PWM = 5, 900
FULL_CELL = 420  # in hundredths of a volt, as all voltages here

Header = Mapping[str, str]
Version = tuple[int, int]
OLDEST, NEWEST = (4, 0), (2025, 12)  # the release after 4.5 took its date for a number
WITH_BOOST, WITH_SLIDERS = (4, 1), (4, 3)
SETTINGS = files.read_yaml(files.ASSETS / "betaflight.yaml")
_OLD_ANTI_GRAVITY = 3500  # the default until 4.4, when 80 took its place
FEATURE_3D = 12
_FIELDS: dict[str, Any] = {
    name: (type(default), Field(default, ge=least, le=most))
    for name, (default, least, most) in SETTINGS["options"].items()
}


class Options(create_model("Options", __base__=Section, **_FIELDS)):  # type: ignore[misc]
    """All of a tune but its gains. Its fields are the `options` of assets/betaflight.yaml."""

    def motor_range(self, voltage: Any = 1.0) -> tuple[float, Any]:
        """The commands at no throttle and at full. `voltage` is a share of that at hover."""
        lowest, limit = 0.0 if self.dyn_idle_min_rpm else self.idle, self.motor_output_limit / 100
        spare = np.minimum(voltage * self.vbat_sag_cell_voltage, FULL_CELL)
        spare = np.maximum(spare - self.vbat_warning_cell_voltage, 0.0) / FULL_CELL
        return lowest, limit - self.vbat_sag_compensation / 100 * spare * (limit - lowest)

    def linearised(self, mixed: np.ndarray) -> np.ndarray:
        """`thrust_linear` lifts the slower motors, and with them the loop's gain."""
        if not (amount := self.thrust_linear / 100):
            return mixed
        if self.release < 4.3:  # the inverse of `compensated`
            root = np.sqrt((1 - amount) ** 2 + 4 * amount * mixed + 1e-12)
            return 2 * mixed / (1 - amount + root)
        shape = 1 + amount * (1 - 2 * mixed) if self.release >= 2026 else 1 - mixed
        return np.minimum(mixed * (1 + amount * (1 - mixed) * shape), 1.0)

    def compensated(self, throttle: np.ndarray) -> np.ndarray:
        """This takes most of that lift out of the throttle again."""
        amount, room = self.thrust_linear / 100, 1 - throttle
        if 4.3 <= self.release < 2026:
            return throttle / (1 + amount * (1 - amount / 2) * room * room)
        return throttle * (1 - amount * room)

    def stick(self, logged_throttle: np.ndarray) -> np.ndarray:
        """The pilot's throttle. Before 4.3 it was logged after the compensation."""
        return self.linearised(logged_throttle) if self.release < 4.3 else logged_throttle


def has_tune(header: Header) -> bool:
    return all(len(numbers_of(header, f"{axis}PID")) >= 3 for axis in AXES)


def gains_of(header: Header) -> np.ndarray:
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
    shared = [number_of(header, name, DEFAULT_GAINS[GAIN_NAMES.index(name)]) for name in SHARED]
    return np.concatenate([np.transpose([p, i, d, d_max, f]).ravel(), shared])


def options_of(header: Header) -> Options:
    found: dict[str, Any] = {
        name: numbers[0] for name in Options.model_fields if (numbers := numbers_of(header, name))
    }
    if len(cutoffs := numbers_of(header, "dterm_lpf1_dyn_hz")) == 2:
        found["dterm_lpf1_dyn_min_hz"], found["dterm_lpf1_dyn_max_hz"] = cutoffs
    if found.get("anti_gravity_gain", 0) >= 1000:
        found["anti_gravity_gain"] = min(found["anti_gravity_gain"] * 80 // _OLD_ANTI_GRAVITY, 250)
    if averaged := numbers_of(header, "ff_interpolate_sp"):  # it counts off and on first
        found["feedforward_averaging"] = max(averaged[0] - 1, 0)
    if version := numbers_of(header, "Firmware revision")[:2]:
        found["release"] = float(".".join(map(str, version)))
    for year, defaults in SETTINGS["defaults_since"].items():
        found = defaults | found if found.get("release", 0) >= year else found
    if found.get("release", 0) < 2025:  # until then it named something else
        found.pop("iterm_windup", None)
    if len(cells := numbers_of(header, "vbatcellvoltage")) == 3 and cells[1] >= 200:
        found["vbat_warning_cell_voltage"] = cells[1]
    if (scale := motor_scale(header)) and len(ends := numbers_of(header, "motorOutput")) == 2:
        idle, limit = ((end - scale[0]) / (scale[1] - scale[0]) for end in ends)
        found["motor_output_limit"] = min(round(100 * limit), 100)
        if idle > 0:  # a dynamic idle is near the default
            found["idle"] = idle
    return checked(Options, found, "the log's header")


def collective_of(header: Header, logged_throttle: np.ndarray) -> np.ndarray:
    """The motor command that a log's throttle stands for."""
    lowest, highest = (tune := options_of(header)).motor_range()
    return lowest + (highest - lowest) * tune.stick(logged_throttle)


def motor_scale(header: Header) -> tuple[int, int] | None:
    """`DSHOT` or `PWM`, or None if the header does not tell."""
    if protocol := re.fullmatch("[0-9]", header.get("motor_pwm_protocol", "").strip()):
        return DSHOT if int(protocol[0]) >= FIRST_DSHOT_PROTOCOL else PWM
    if ends := numbers_of(header, "motorOutput"):  # no DShot idle is as high as an analogue stop
        return DSHOT if ends[0] < LOWEST_PWM else PWM
    return None


def dynamic_cutoff(low: float, high: float, expo: int, throttle: Any) -> Any:
    """In Hz. Without an expo, a filter follows the curve that all did before 4.2."""
    if not expo:
        return np.maximum(high * throttle * (3 - throttle * throttle) / 2, low)
    return low + max(high - low, 0) * (throttle + throttle * (1 - throttle) * (expo / 10))


def _is_3d(header: Header) -> bool:
    mask = re.fullmatch("-?[0-9]{1,10}", header.get("features", "").strip())
    return bool(mask and int(mask[0]) >> FEATURE_3D & 1)


def numbers_of(header: Header, name: str) -> list[int]:
    text = header.get(name) or header.get(SETTINGS["before_4_3"].get(name, ""), "")
    return [int(word) for word in re.findall("[0-9]{1,5}", text)]


def version_of(header: Header) -> Version | None:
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
    return np.array([200, 200, 100, 200, 1000] * 3 + [50 * (version >= WITH_BOOST), 0.0])


def check_fittable(header: Header) -> None:
    """A fit starts from the logged motor commands, so only what changes their meaning stops it."""
    if _is_3d(header):
        raise QuadError(
            "it was flown with feature 3D, and reversing motors are not modelled: "
            "turn that off, in the ESCs too, and log again"
        )


def check_modelled(header: Header) -> None:
    """Refuse a header whose loop `Betaflight` would get wrong. An empty one passes."""
    if found := unmodelled(header):
        raise QuadError(
            f"the log was flown with what is not modelled: {'; '.join(found)}. Change that and "
            "log again or, to train beside Betaflight's default tune, delete the "
            "betaflight_header from the airframe's file"
        )


def unmodelled(header: Header) -> list[str]:
    """Each such setting, by its name and value."""
    found = [
        f"{name} = {value}"
        for name, needs in SETTINGS["switches"].items()
        if (value := number_of(header, name)) and all(number_of(header, x, 1) for x in needs)
    ]
    if (mixer := header.get("mixer_type", "0").strip()).upper() not in ("0", "LEGACY"):
        found.append(f"mixer_type = {ascii(mixer[:20])[1:-1]}")
    if _is_3d(header):
        found.append("feature 3D")
    if (revision := header.get("Firmware revision")) and (version_of(header) or (0, 0)) < OLDEST:
        found.append(f"the firmware {revision[:60]!a}, and not Betaflight 4.0 or later")
    return found


def number_of(header: Header, name: str, default: int = 0) -> int:
    """The first on its line. A switch may be spelt out."""
    is_on = header.get(name, "").strip().upper() == "ON"
    return 1 if is_on else (*numbers_of(header, name), default)[0]


class TypedGains:
    """The gains as a pilot types them: the firmware's own names, and a log's own numbers.

    Arrays are in the order of `GAIN_NAMES`. Without a tune, the flown gains are the defaults.
    A gain that a header lacks counts as 0 here, and is never named or written.
    """

    def __init__(self, header: Header) -> None:
        version, self.header = version_of(header), dict(header)
        # Until 4.5 `d` is the D of fast moves, and from then on it is the D at rest.
        both_d = ("d_min", "d") if "d_min" in header else ("d", "d_max")
        boost = "feedforward_boost" if (version or NEWEST) >= WITH_SLIDERS else "ff_boost"
        self.names = [f"{term}_{axis}" for axis in AXES for term in ("p", "i", *both_d, "f")]
        self.names += [boost, *SHARED[1:]]
        self.lines = {f"{axis}PID": [f"{term}_{axis}" for term in "pid"] for axis in AXES}
        for line, term in (("d_min", "d_min"), ("d_max", "d_max"), ("ff_weight", "f")):
            self.lines[line] = [f"{term}_{axis}" for axis in AXES]
        self.lines |= {name: [name] for name in self.names[-len(SHARED) :]}

        self.known = set(self.names)
        if not has_tune(header):
            self.header = self.header_with(DEFAULT_GAINS)
        found: dict[str, int] = {}
        for line, names in self.lines.items():
            if len(numbers := numbers_of(self.header, line)) >= len(names):
                found |= zip(names, numbers, strict=False)
        self.known &= found.keys()
        self.flown = np.array([found.get(name, 0.0) for name in self.names])
        self.highest = np.maximum(highest_gains(version), self.flown)

    def named(self, gains: np.ndarray) -> dict[str, int]:
        every = zip(self.names, gains, strict=True)
        return {name: int(x) for name, x in every if name in self.known}

    def header_with(self, gains: np.ndarray) -> dict[str, str]:
        """The header of a log that is flown with these gains."""
        typed = self.named(gains)
        return self.header | {
            line: ",".join(str(typed[name]) for name in names)
            for line, names in self.lines.items()
            if self.known.issuperset(names)
        }
