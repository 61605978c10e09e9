"""Tuned gains as lines to paste into Betaflight's command line. Only numbers come from the log."""

from dataclasses import replace
from typing import Any

import numpy as np

from quad_mj.control import betaflight_tune, storage
from quad_mj.control import betaflight_versions as versions
from quad_mj.control.betaflight import Betaflight
from quad_mj.errors import QuadError
from quad_mj.export import preflight
from quad_mj.runs import Run
from quad_mj.sim.log_header import header_of
from quad_mj.templates import render
from quad_mj.training.baselines import Baselines

TUNED = "betaflight_tuned"
LAST_WITH_D_MIN = (4, 5)


def lines(run: Run) -> str:
    """The gains are held to the firmware's ranges, and then go through the preflight."""
    header, tuned = header_of(run.mjcf), _tuned(run)
    version = _version(header)
    if betaflight_tune.Options(**tuned.options) != betaflight_tune.options_of(header):
        raise QuadError(f"{run.path} changes filters or limits, and only gains can be exported")
    highest, whole = versions.highest_gains(version), tuned.gains.round()
    if not np.isfinite(whole).all():
        raise QuadError(f"{run.path}: its gains are not all finite")
    gains, names_of = whole.clip(0, highest), version or versions.NEWEST
    preflight.check(replace(tuned, gains=gains), run.conditions)
    new = versions.settings(gains, names_of)
    return render(
        "betaflight_cli.txt",
        version=version,
        has_tune=betaflight_tune.has_tune(header),
        has_sliders=names_of >= versions.WITH_SLIDERS,
        new=new,
        old=versions.settings(betaflight_tune.gains_of(header), names_of),
        lowered=[key for key, x in versions.settings(whole, names_of).items() if x != new[key]],
        with_d_min=versions.settings(gains, LAST_WITH_D_MIN),
    )


def _tuned(run: Run) -> Betaflight:
    """The run's own controller, or the baseline that it was compared with. Nothing is tuned."""
    found: Any = run.controller()
    if not isinstance(found, Betaflight):
        if (kept := run.baseline_file(TUNED)).exists():
            found = storage.load(kept)
        elif shipped := Baselines(run.settings.task, run.conditions).shipped(TUNED):
            found = shipped.controller()
    if not isinstance(found, Betaflight):
        raise QuadError(
            f"{run.path} has no Betaflight gains: train with agent={TUNED} or experiment=flight"
        )
    return found


def _version(header: dict[str, str]) -> versions.Version | None:
    """None if no log names the firmware."""
    version = versions.version_of(header)
    if "Firmware revision" in header and (version is None or version < versions.OLDEST):
        named = ascii(header["Firmware revision"][:60])
        raise QuadError(f"the log's firmware is {named}, and not Betaflight 4.0 or later")
    return version or (LAST_WITH_D_MIN if "d_min" in header else None)
