"""The small C file that runs an exported controller inside Betaflight."""

from quad_mj.common.templates import render
from quad_mj.control.betaflight.tune import DSHOT
from quad_mj.control.ground import LAUNCH_THROTTLE, SHARE_OF_HOVER
from quad_mj.export import guard
from quad_mj.export.c_syntax import comment
from quad_mj.export.layouts import is_props_out
from quad_mj.export.program import Program
from quad_mj.sim.airframe.nominal import Airframe

INPUTS = {"gyro", "setpoint", "collective"}


def sources(program: Program, airframe: Airframe) -> dict[str, str]:
    """By file name. There are none for a controller that takes other inputs."""
    if program.inputs.keys() != INPUTS:
        return {}
    values = {
        "program": program,
        "guard": guard,
        "comment": comment,
        "dshot_zero": DSHOT[0],
        "dshot_span": DSHOT[1] - DSHOT[0],
        "is_props_out": is_props_out(airframe),
        "launch_collective": min(LAUNCH_THROTTLE, SHARE_OF_HOVER * airframe.hover_throttle),
    }
    return {name: render(name, **values) for name in ("quad_betaflight.h", "quad_betaflight.c")}


def note(written: dict[str, str]) -> str:
    if written:
        return "Call quad_betaflight_step, which takes Betaflight's units: see docs/betaflight.md."
    return "There is no quad_betaflight.c, which passes on only gyro, setpoint and collective."
