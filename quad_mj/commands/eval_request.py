"""The `key=value` words of `quad-mj eval`, laid over the conditions that a run was trained in."""

from typing import Annotated, Any, Literal

import yaml
from pydantic import Field

from quad_mj.checking import Section, checked, unknown_key
from quad_mj.errors import QuadError
from quad_mj.files import read_preset, usable_cores
from quad_mj.runs import Run
from quad_mj.settings import AirframeFile, Imu, World

_GROUPS = ("airframe", "imu", "world")


class Request(Section):
    run: Any
    task: str
    airframe: AirframeFile | None  # None for the run's own
    imu: Imu
    world: World
    threads: Annotated[int, Field(ge=1, le=1024)]
    inner: str | None = None
    setpoints: str | None = None
    throttle: Literal["hover", "pilot"] = "hover"
    time_unit: Literal["s", "ms", "us"] | None = None
    rate_unit: Literal["deg/s", "rad/s", "0.1deg/s"] | None = None


def make(run: Run, overrides: list[str]) -> Request:
    given = {}
    for word in overrides:
        key, equals, value = word.lstrip("+").partition("=")
        if not equals:
            raise QuadError(f"cannot read {word}: write key=value")
        given[key] = value.strip("'\"")

    settings = run.settings
    # A log is replayed on one craft, and one random draw would say little.
    world = World() if "setpoints" in given else settings.world
    values: dict[str, Any] = {
        "task": settings.task.name,
        "airframe": None,
        "threads": usable_cores(),
    }
    values |= {"imu": settings.imu.model_dump(), "world": world.model_dump()}
    for key in sorted(given, key=lambda key: "." in key):  # a preset first, then changes to it
        group, dot, name = key.partition(".")
        if group not in Request.model_fields.keys() - {"run"} or (dot and group not in _GROUPS):
            raise unknown_key(key, Request.model_fields.keys() - {"run"})
        if dot:
            values[group] = (values[group] or {"name": "", "mjcf": None}) | {
                name: _value(given[key])
            }
        else:
            values[key] = read_preset(key, given[key]) if key in _GROUPS else given[key]

    request = checked(Request, values | {"run": run})
    if request.task != settings.task.name:
        raise QuadError(
            f"this is a {settings.task.name} controller: it cannot fly task={request.task}"
        )
    for key, task in (("setpoints", "rate"), ("inner", "spiral")):
        if key in given and request.task != task:
            raise QuadError(f"{key}= needs a {task} controller, and this is a {request.task} one")
    for key in ("throttle", "time_unit", "rate_unit"):
        if key in given and not request.setpoints:
            raise QuadError(f"{key}= applies to a log: add setpoints=FILE")
    return request


def _value(text: str) -> Any:
    try:
        return yaml.safe_load(text) if text.startswith("[") else text
    except yaml.YAMLError as error:
        raise QuadError(f"cannot read {text}: write a list as [a,b,c]") from error
