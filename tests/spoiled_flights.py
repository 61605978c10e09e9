"""Fit 30 spoiled flights and 6 sound ones, and print each verdict beside the fit's true error."""

from dataclasses import replace

import numpy as np
from flown_logs import CRAFTS, fit_of, sheet_of, spoiled

from quad_mj.common.errors import QuadError
from quad_mj.logs.fit import verdict
from quad_mj.sim.airframe import mjcf
from quad_mj.sim.airframe.sheet import build

FAULTS = {
    "none": [0] * 6,
    "level": [30, 30, 20, 25, 30, 10],
    "hidden level": [30] * 6,
    "stick": [0.05, 0.1, 0.15, 0.2, 0.3, 0.4],
    "loss": [0.05, 0.1, 0.2, 0.3, 0.4, 0.15],
    "tilt": [30, 45, 90, 35, 60, 40],
}


def judged(name, log):
    """The verdict, and the largest relative error in thrust, inertia, authority and lag."""
    sheet, arm = sheet_of(name)
    fit = fit_of(log, sheet.mass_kg, arm)
    found, true = (
        np.hstack([x.full_thrust, np.diag(x.inertia)[:2], x.peak_authority, x.motor_lag])
        for x in (fit.airframe, mjcf.describe(build(sheet)))
    )
    replay = verdict.replay(fit.problem.flights, fit.mjcf())
    return verdict.judge(fit, replay), np.abs(found / true - 1).max()


if __name__ == "__main__":
    for kind, (fault, amounts) in enumerate(FAULTS.items()):
        for n, (name, amount) in enumerate(zip(CRAFTS, amounts, strict=True)):
            log = spoiled(name, fault.split()[-1], amount, seed=100 + 7 * kind + n)
            try:
                said, error = judged(
                    name, replace(log, self_levelling=None) if "hidden" in fault else log
                )
                print(f"{name}, {fault} {amount}: {error:.0%} wrong. {said}", flush=True)
            except QuadError as refusal:
                print(f"{name}, {fault} {amount}: refused, {refusal}", flush=True)
