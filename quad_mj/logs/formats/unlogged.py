"""The mixer's settings that a header leaves out, from the logged throttle and motors."""

from typing import Any

import numpy as np

from quad_mj.control.betaflight import mixer as betaflight_mixer
from quad_mj.control.betaflight.tune import numbers_of, options_of

OMITTED = ("thrust_linear", "vbat_sag_compensation")  # by some headers before 4.5
FEWEST_ROWS, MOST_ROWS, MOST_MISFIT = 200, 5000, 0.002
GRID = np.linspace(0, 1, 201)


def settings(header: dict[str, str], throttle: Any, motors: Any, voltage: Any) -> dict[str, str]:
    """As lines of a header. Away from their limits, the four mixes average to the throttle."""
    from scipy.optimize import least_squares  # it is slow to import

    tune, found = options_of(header), {}
    is_free = (motors.min(axis=1) > tune.idle + 0.03) & (motors.max(axis=1) < 0.7)
    rows = np.flatnonzero(is_free)[:: is_free.sum() // MOST_ROWS + 1]
    if len(rows) < FEWEST_ROWS:
        return {}
    supply, names = 1.0, [OMITTED[0]]
    if voltage is not None and (usual := np.median(voltage[rows])):
        highest_cell = (430, *numbers_of(header, "vbatcellvoltage"))[-1]
        at_rest = 100 * np.percentile(voltage, 95)  # braking motors give spikes above it
        cells = at_rest // max(highest_cell, 1) + 1  # as the firmware counts them
        found["vbat_sag_cell_voltage"] = round(100 * usual / cells)
        supply, names = voltage[rows] / usual, list(OMITTED)
    names = [name for name in names if name not in header and 4 <= tune.release < 4.5]

    def misfit(values: np.ndarray) -> np.ndarray:
        trial = tune.model_copy(update=found | dict(zip(names, values, strict=True)))
        lowest, highest = trial.motor_range(supply)
        outputs = (motors[rows] - lowest) / (highest - lowest)
        mixes = np.interp(outputs, betaflight_mixer.linearised(trial, GRID), GRID)
        stick = betaflight_mixer.stick(trial, throttle[rows, 0])
        return mixes.mean(axis=1) - betaflight_mixer.compensated(trial, stick)

    if names:
        best = least_squares(misfit, np.full(len(names), 30.0), bounds=(0, 150), gtol=None).x
        left, without = (np.median(abs(misfit(x))) for x in (best, 0 * best))
        if left < min(MOST_MISFIT, without / 2):
            found |= dict(zip(names, map(round, best), strict=True))
    if not found.get("vbat_sag_compensation", tune.vbat_sag_compensation):
        found.pop("vbat_sag_cell_voltage", None)  # it would make equal tunes differ
    return {name: str(value) for name, value in found.items()}
