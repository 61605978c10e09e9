"""The settings in a log's header that change Betaflight's loop, and that are not modelled."""

from collections.abc import Mapping

from quad_mj.common.errors import QuadError
from quad_mj.control.betaflight.tune import has_feature, numbers_of
from quad_mj.control.betaflight.versions import OLDEST, version_of
from quad_mj.sim.airframe.log_header import HEADER_ELEMENT

FEATURE_3D = 12
# Each is modelled only at 0. Those named after it must be on too, or it has no effect.
SWITCHES = {
    "use_integrated_yaw": (),
    "abs_control_gain": (),
    "vbat_pid_gain": (),
    "dterm_notch_hz": ("dterm_notch_cutoff",),
    "tpa_curve_type": (),
    "tpa_low_always": ("tpa_low_rate",),
}


def check_fittable(header: Mapping[str, str]) -> None:
    """A fit starts from the logged motor commands, so only what changes their meaning stops it."""
    if has_feature(header, FEATURE_3D):
        raise QuadError(
            "it was flown with feature 3D, and reversing motors are not modelled: "
            "turn that off, in the ESCs too, and log again"
        )


def check_modelled(header: Mapping[str, str]) -> None:
    """Refuse a header whose loop `Betaflight` would get wrong. An empty one passes."""
    if found := unmodelled(header):
        raise QuadError(
            f"the log was flown with what is not modelled: {'; '.join(found)}. Change that and "
            "log again or, to train beside Betaflight's default tune, delete the "
            f"{HEADER_ELEMENT} from the airframe's file"
        )


def unmodelled(header: Mapping[str, str]) -> list[str]:
    """Each such setting, by its name and value."""
    found = [
        f"{name} = {value}"
        for name, needs in SWITCHES.items()
        if (value := _switch(header, name)) and all(_switch(header, x, 1) for x in needs)
    ]
    if (mixer := header.get("mixer_type", "0").strip()).upper() not in ("0", "LEGACY"):
        found.append(f"mixer_type = {ascii(mixer[:20])[1:-1]}")
    if has_feature(header, FEATURE_3D):
        found.append("feature 3D")
    if (revision := header.get("Firmware revision")) and (version_of(header) or (0, 0)) < OLDEST:
        found.append(f"the firmware {revision[:60]!a}, and not Betaflight 4.0 or later")
    return found


def _switch(header: Mapping[str, str], name: str, default: int = 0) -> int:
    is_on = header.get(name, "").strip().upper() == "ON"
    return 1 if is_on else (*numbers_of(header, name), default)[0]
