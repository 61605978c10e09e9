"""What Betaflight's logged integers mean: the signals, the flight modes and the tune."""

import re
from typing import Any

import numpy as np
import pandas as pd

from quad_mj.common import QuadError
from quad_mj.control.betaflight import tune
from quad_mj.logs.formats.signals import TENTHS, UNKNOWN, Table, Unit
from quad_mj.sim import GRAVITY

MAX_SETPOINT_DEG_S = 2000
DEFAULT_ONE_G, DEFAULT_POLES = 2048, 14
_TUNE = re.compile("|".join(tune.SETTINGS["tune_lines"]), re.IGNORECASE | re.ASCII)
_VALUE = re.compile("[ -9;-~]{1,100}")  # a colon is left by two lines that ran together
ANGLE = 1  # its bit in every version
OMITTED = ("thrust_linear", "vbat_sag_compensation")  # by some headers before 4.5
FEWEST_ROWS, MOST_ROWS, MOST_MISFIT = 200, 5000, 0.002
GRID = np.linspace(0, 1, 201)


def tune_lines(header: dict[str, str]) -> dict[str, str]:
    """The lines that give the firmware's version, loop rate, gains and filters."""
    return {
        key: value
        for key, value in header.items()
        if _TUNE.fullmatch(key) and "gps" not in key.lower() and _VALUE.fullmatch(value)
    }


def signals(table: Table, rate_unit: Unit) -> dict[str, np.ndarray]:
    """All but the time, in SI units."""
    scale = 0.1 if _is_high_resolution(table, rate_unit) else 1.0
    unit = "deg/s" if rate_unit in (None, TENTHS) else rate_unit
    found = {x: scale * table.in_si(x, unit) for x in filter(table.has, ("setpoint", "gyro"))}
    if table.has("throttle"):
        found["throttle"] = table.values("throttle") / 1000
    if table.has("motors") and not table.has("fifth_motor"):
        motors = table.values("motors")
        is_pwm = motors.min() >= tune.LOWEST_PWM and motors.max() <= tune.PWM[1]
        stopped, full = tune.motor_scale(table.header) or (tune.PWM if is_pwm else tune.DSHOT)
        found["motors"] = np.clip((motors - stopped) / (full - stopped), 0, 1)
    if table.has("rpm") and (erpm := table.values("rpm")).any():
        found["rpm"] = erpm * (100 / (_setting(table, "motor_poles", DEFAULT_POLES) / 2))
    if table.has("accel"):
        found["accel"] = _specific_force(table)
    if table.has("voltage") and (voltage := table.values("voltage")).any():
        found["voltage"] = voltage if table.unit("vbatLatest") == "v" else voltage / 100
    if tune.has_tune(lines := tune_lines(table.header)) and found.keys() >= {"throttle", "motors"}:
        more = _unlogged(lines, found["throttle"], found["motors"], found.get("voltage"))
        table.header |= more
        if shown := [f"{name} = {more[name]}" for name in OMITTED if name in more]:
            table.notes.append(f"The header omits it, but the motors show {', '.join(shown)}.")
    return found


def _setting(table: Table, key: str, default: int) -> int:
    text = table.header.get(key, "")
    return int(text) if re.fullmatch("[1-9][0-9]{0,8}", text) else default


def _is_high_resolution(table: Table, rate_unit: Unit) -> bool:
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
    fastest = abs(table.in_si("setpoint", "deg/s")).max() if table.has("setpoint") else 0
    if fastest >= np.radians(MAX_SETPOINT_DEG_S):
        raise QuadError(
            f"it commands more than Betaflight's {MAX_SETPOINT_DEG_S} deg/s, so it may be a "
            f"high-resolution log, and it has no rcCommand[3] to tell: {advice}"
        )
    table.notes.append(
        "With no header and no rcCommand[3], this is taken for an ordinary log. If "
        f"blackbox_high_resolution was on, keep that column or add rate_unit={TENTHS}."
    )
    return False


def _specific_force(table: Table) -> np.ndarray:
    if table.unit("accSmooth[2]"):
        return table.in_si("accel")
    counts = table.values("accel")
    # Without a header, a craft that starts at rest shows the scale, which is a power of two.
    at_rest = np.median(counts[:50])
    scales = (one_g for one_g in (256, 512, 1024, 2048, 4096) if abs(at_rest / one_g - 1) < 0.1)
    is_idle = table.has("throttle") and table.values("throttle")[:50].max() < 50
    guess = next(scales, DEFAULT_ONE_G) if is_idle else DEFAULT_ONE_G
    return counts * (GRAVITY / _setting(table, "acc_1G", guess))


def modes_as_bits(cells: pd.Series) -> pd.Series:
    """A CSV's modes, which are numbers or names. A name that levels gives angle mode's bit."""
    named = cells.astype("string").str.contains(tune.SETTINGS["levelling_names"], case=False)
    numbers = pd.to_numeric(cells, errors="coerce").astype(float)
    bits = numbers.where(numbers.abs() < 2**32, named.astype("Int64").astype(float) * (1 << ANGLE))
    return bits.fillna(UNKNOWN)


def self_levelling(table: Table) -> np.ndarray | None:
    """(k,). Rows whose mode was lost count as levelled if the mode before or after them is."""
    if not table.has("modes") or ((modes := table.values("modes")[:, 0]) == UNKNOWN).all():
        return None
    version = list(tune.version_of(table.header) or (0, 0))
    *_, bits = (row["bits"] for row in tune.SETTINGS["levelling_bits"] if row["since"] <= version)
    levelled = modes.astype(np.int64) & sum(1 << bit for bit in bits) != 0
    if "failsafePhase" in table.numbers:  # a lost link starts a landing or a rescue, with no switch
        levelled |= table.numbers["failsafePhase"].to_numpy() > 0
    known = pd.Series(levelled, dtype=float).mask(modes == UNKNOWN)
    return ((known.ffill() == 1) | (known.bfill() == 1)).to_numpy()


def _unlogged(header: dict[str, str], throttle: Any, motors: Any, voltage: Any) -> dict[str, str]:
    """The header's omissions. Away from their limits, the mixes average to the throttle."""
    from scipy.optimize import least_squares  # it is slow to import

    flown, found = tune.options_of(header), {}
    is_free = (motors.min(axis=1) > flown.idle + 0.03) & (motors.max(axis=1) < 0.7)
    rows = np.flatnonzero(is_free)[:: is_free.sum() // MOST_ROWS + 1]
    if len(rows) < FEWEST_ROWS:
        return {}
    supply, names = 1.0, [OMITTED[0]]
    if voltage is not None and (usual := np.median(voltage[rows])):
        highest_cell = (430, *tune.numbers_of(header, "vbatcellvoltage"))[-1]
        at_rest = 100 * np.percentile(voltage, 95)  # braking motors give spikes above it
        cells = at_rest // max(highest_cell, 1) + 1  # as the firmware counts them
        found["vbat_sag_cell_voltage"] = round(100 * usual / cells)
        supply, names = voltage[rows] / usual, list(OMITTED)
    names = [name for name in names if name not in header and 4 <= flown.release < 4.5]

    def misfit(values: np.ndarray) -> np.ndarray:
        trial = flown.model_copy(update=found | dict(zip(names, values, strict=True)))
        lowest, highest = trial.motor_range(supply)
        outputs = (motors[rows] - lowest) / (highest - lowest)
        mixes = np.interp(outputs, trial.linearised(GRID), GRID)
        return mixes.mean(axis=1) - trial.compensated(trial.stick(throttle[rows, 0]))

    if names:
        best = least_squares(misfit, np.full(len(names), 30.0), bounds=(0, 150), gtol=None).x
        left, without = (np.median(abs(misfit(x))) for x in (best, 0 * best))
        if left < min(MOST_MISFIT, without / 2):
            found |= dict(zip(names, map(round, best), strict=True))
    if not found.get("vbat_sag_compensation", flown.vbat_sag_compensation):
        found.pop("vbat_sag_cell_voltage", None)  # it would make equal tunes differ
    return {name: str(value) for name, value in found.items()}
