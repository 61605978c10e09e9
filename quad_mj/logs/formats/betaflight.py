"""What Betaflight's logged integers mean, and which of its header lines describe the tune."""

import re

import numpy as np

from quad_mj.common.errors import QuadError
from quad_mj.control.betaflight.tune import DSHOT, LOWEST_PWM, PWM, has_tune, motor_scale
from quad_mj.logs.formats import unlogged
from quad_mj.logs.formats.signals import TENTHS, Table
from quad_mj.logs.formats.units import in_si
from quad_mj.sim.airframe.nominal import GRAVITY

MAX_SETPOINT_DEG_S = 2000
DEFAULT_ONE_G, DEFAULT_POLES = 2048, 14
# Only these are kept, so that no position, date or name reaches an output.
_TUNE = re.compile(
    r"firmware (type|revision)|looptime|\w+_denom|features|(roll|pitch|yaw)pid|motoroutput"
    r"|(min|max)throttle|acc_(1g|lpf|limit)\w*|blackbox_high_resolution|rates\w*|rate_limits"
    r"|(d|dterm|dyn|gyro|yaw|rpm|iterm|ff|feedforward|anti_gravity|abs_control|tpa|thr|thrust"
    r"|throttle|airmode|mixer|motor|dshot|rc|pidsum|pid|vbat_(sag|pid)|use_integrated)_\w+"
    r"|pidatminthrottle|deadband|vbatcellvoltage",
    re.IGNORECASE | re.ASCII,
)
_VALUE = re.compile("[ -9;-~]{1,100}")  # a colon is left by two lines that ran together


def tune(header: dict[str, str]) -> dict[str, str]:
    """The lines that give the firmware's version, loop rate, gains and filters."""
    return {
        key: value
        for key, value in header.items()
        if _TUNE.fullmatch(key) and "gps" not in key.lower() and _VALUE.fullmatch(value)
    }


def signals(table: Table, rate_unit: str | None) -> dict[str, np.ndarray]:
    """All but the time, in SI units."""
    scale = 0.1 if _is_high_resolution(table, rate_unit) else 1.0
    unit = "deg/s" if rate_unit in (None, TENTHS) else rate_unit
    found = {
        signal: scale * in_si(table, signal, unit)
        for signal in ("setpoint", "gyro")
        if table.has(signal)
    }
    if table.has("throttle"):
        found["throttle"] = table.values("throttle") / 1000
    if table.has("motors") and not table.has("fifth_motor"):
        found["motors"] = _commands(table)
    if table.has("rpm") and (erpm := table.values("rpm")).any():
        found["rpm"] = erpm * (100 / (_setting(table, "motor_poles", DEFAULT_POLES) / 2))
    if table.has("accel"):
        found["accel"] = _specific_force(table)
    if table.has("voltage") and (voltage := table.values("voltage")).any():
        found["voltage"] = voltage if table.unit("vbatLatest") == "v" else voltage / 100
    if has_tune(lines := tune(table.header)) and found.keys() >= {"throttle", "motors"}:
        more = unlogged.settings(lines, found["throttle"], found["motors"], found.get("voltage"))
        table.header |= more
        if shown := [f"{name} = {more[name]}" for name in unlogged.OMITTED if name in more]:
            table.notes.append(f"The header omits it, but the motors show {', '.join(shown)}.")
    return found


def _setting(table: Table, key: str, default: int) -> int:
    text = table.header.get(key, "")
    return int(text) if re.fullmatch("[1-9][0-9]{0,8}", text) else default


def _is_high_resolution(table: Table, rate_unit: str | None) -> bool:
    """`blackbox_high_resolution` multiplies the rates and the sticks by ten."""
    said = {key.lower(): value.lower() for key, value in table.header.items()}
    switch = {"0": False, "off": False, "1": True, "on": True}
    evidence = {"the header": switch.get(said.get("blackbox_high_resolution", ""))}
    if table.has("throttle_stick") and (stick := np.median(table.values("throttle_stick"))) >= 900:
        evidence["rcCommand[3]"] = bool(stick > 5000)  # it runs from 1000 to 2000
    verdicts = set(evidence.values()) - {None}
    if rate_unit == TENTHS or verdicts == {True}:
        table.notes.append("This is a high-resolution log: its rates were divided by 10.")
        return True
    if verdicts == {False} or rate_unit or (not verdicts and "firmware revision" in said):
        return False
    advice = f"add rate_unit={TENTHS} if it is, or rate_unit=deg/s if it is not"
    if verdicts:
        raise QuadError(
            f"the header and rcCommand[3] disagree on whether it is a high-resolution log: {advice}"
        )
    if table.has("setpoint") and abs(in_si(table, "setpoint", "deg/s")).max() >= np.radians(
        MAX_SETPOINT_DEG_S
    ):
        raise QuadError(
            f"it commands more than Betaflight's {MAX_SETPOINT_DEG_S} deg/s, so it may be a "
            f"high-resolution log, and it has no rcCommand[3] to tell: {advice}"
        )
    table.notes.append(
        "With no header and no rcCommand[3], this is taken for an ordinary log. If "
        f"blackbox_high_resolution was on, keep that column or add rate_unit={TENTHS}."
    )
    return False


def _commands(table: Table) -> np.ndarray:
    motors = table.values("motors")
    looks_like_pwm = motors.min() >= LOWEST_PWM and motors.max() <= PWM[1]
    stopped, full = motor_scale(table.header) or (PWM if looks_like_pwm else DSHOT)
    return np.clip((motors - stopped) / (full - stopped), 0, 1)


def _specific_force(table: Table) -> np.ndarray:
    if table.unit("accSmooth[2]"):
        return in_si(table, "accel")
    counts = table.values("accel")
    # Without a header, a craft that starts at rest shows the scale, which is a power of two.
    at_rest = np.median(counts[:50])
    scales = (one_g for one_g in (256, 512, 1024, 2048, 4096) if abs(at_rest / one_g - 1) < 0.1)
    is_idle = table.has("throttle") and table.values("throttle")[:50].max() < 50
    guess = next(scales, DEFAULT_ONE_G) if is_idle else DEFAULT_ONE_G
    return counts * (GRAVITY / _setting(table, "acc_1G", guess))
