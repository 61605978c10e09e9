"""New gains as lines to paste into Betaflight's command line. Only numbers come from the log."""

from typing import Any

from quad_mj.common import QuadError
from quad_mj.common.templates import render
from quad_mj.control.betaflight import tune
from quad_mj.export import preflight
from quad_mj.sim import Conditions
from quad_mj.sim.airframe.fit_record import header_of, verdict_of

BOUNDS, ROUGH_BOUNDS = (0.7, 1.4), (0.8, 1.25)  # times the flown gain


def advice(task: Any, conditions: Conditions) -> tuple[bool, str]:
    """Whether the gains should change, and the lines to paste or the reason for none."""
    header, verdict = header_of(conditions.mjcf), verdict_of(conditions.mjcf)
    tune.check_modelled(header)
    if verdict and not tune.has_tune(header):
        raise QuadError(
            "new gains must stay near the flown ones, and this airframe's log did not hold those: "
            "fit a raw Betaflight log (.bbl or .bfl) with a whole header"
        )
    bounds = ROUGH_BOUNDS if verdict and verdict.grade == "rough" else BOUNDS
    step = task.modest_step(preflight.with_real_effects(conditions), bounds)
    old, new = step.trials()
    if reason := new.reason_to_replace(old):
        try:
            preflight.check(new.controller, conditions)
        except QuadError as error:
            raise QuadError(
                f"{error}. Gains that suit this craft may lie beyond {bounds[0]} to {bounds[1]} "
                "times the old ones: fly its maker's tune, and fit a log of that"
            ) from error
    version = tune.version_of(header)
    facts = {"old": old, "new": new, "reason": reason, "bounds": bounds, "version": version}
    facts |= {"grade": verdict and verdict.grade, "is_replayed": step.logged is not None}
    has_sliders = (version or tune.NEWEST) >= tune.WITH_SLIDERS
    return bool(reason), render("betaflight_cli.txt", has_sliders=has_sliders, **facts)
