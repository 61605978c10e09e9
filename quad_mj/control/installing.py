"""Telling a finished controller about the craft that it is put on."""

import copy
from dataclasses import fields
from typing import Any

from quad_mj.common import QuadError
from quad_mj.control.betaflight.controller import Betaflight
from quad_mj.control.part import Part, all_parts
from quad_mj.control.policies.generalist import Generalist
from quad_mj.sim import Airframe
from quad_mj.sim.craft_range import check_in_range

LATEST_S = 0.2


def installed(controller: Any, airframe: Airframe) -> Any:
    """With its mixer set up for this craft's motors, if it is one that suits any."""
    own = getattr(controller, "architecture", controller)
    if isinstance(own, Generalist) and own.any_craft:
        check_in_range(airframe)
    elif type(own) is not Betaflight:
        return controller
    return with_settings(controller, airframe=airframe)


def made_for(label: str, controller: Any, airframe: Airframe) -> Any:
    """As `installed`, but one that knows only another craft is refused."""
    own = (controller := installed(controller, airframe)).airframe
    if own.to_dict() | {"name": ""} != airframe.to_dict() | {"name": ""}:
        raise QuadError(f"{label} was made for {own.name}: train it on {airframe.name}")
    return controller


def lateness_of(controller: Any) -> float | None:
    """That of the state estimate which it allows for, if it can."""
    settings = (getattr(part, "gains", vars(part)) for part in all_parts(controller))
    found = (own["lateness_s"] for own in settings if isinstance(own, dict) and "lateness_s" in own)
    return next(found, None)


def told(controller: Any, lateness_s: Any) -> Any:
    """For a state estimate that is so late. With None, it keeps what it was made with."""
    if lateness_s is None:
        return controller
    if lateness_of(controller) is None:
        raise QuadError("lateness_s is for a free-flight controller that allows for lateness")
    try:
        if 0 <= (seconds := float(lateness_s)) <= LATEST_S:
            return with_settings(controller, lateness_s=seconds)
    except (TypeError, ValueError):
        pass
    raise QuadError(f"lateness_s={lateness_s}: it must be from 0 to {LATEST_S} seconds")


def with_settings(value: Any, **settings: Any) -> Any:
    """A copy, with these values wherever a part or its gains has a setting of that name."""
    if isinstance(value, dict):
        return {name: settings.get(name, x) for name, x in value.items()}
    if isinstance(value, Part):
        value = copy.copy(value)
        for name in (each.name for each in fields(value)):
            inner = with_settings(getattr(value, name), **settings)
            setattr(value, name, settings.get(name, inner))
        getattr(value, "__post_init__", tuple)()
    return value
