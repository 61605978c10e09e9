"""What the caller of an export must know. It is printed, and goes into the header and the model."""

from typing import Any

from quad_mj.control.inputs import INPUTS
from quad_mj.export import guard
from quad_mj.export.layouts import Frame, corner
from quad_mj.export.program import Program


def notes(controller: Any, program: Program, frame: Frame) -> list[str]:
    """None of this is text from a run, so none of it can become code."""
    airframe = controller.airframe
    lines = [
        f"Call it at {1 / program.dt:.6g} Hz. Its memory must be all zero before the first call.",
        f"Body axes: {frame.axes}; rates by the right-hand rule, in rad/s and not deg/s.",
    ]
    if "pos" in program.inputs or "quat" in program.inputs:
        lines.append("World axes: right-handed, with z up.")
    meanings = {name: each.meaning for name, each in INPUTS.items()}
    lines += [
        f"""{name}: {meanings.get(name, "the task's own input")}.""" for name in program.inputs
    ]
    if "ref_ahead" in program.inputs:
        times = ", ".join(f"{time:g}" for time in controller.preview_s)
        lines.append(f"  x, y and z for each of these times in turn, in s: {times}")
    if "setpoint" in program.inputs and "collective" not in program.inputs:
        lines.append(
            f"It takes no pilot's throttle: it holds hover, {airframe.hover_throttle:.3f}."
        )
    lines.append("throttle: 0 to 1, each motor's command. Spins are seen from above.")
    lines += [
        f"  throttle[{motor}]: {corner(airframe, rotor)}, {airframe.spin[rotor]}"
        for motor, rotor in enumerate(frame.rotors)
    ]
    limits = ", ".join(f"{name} {limit:g}" for name, limit in guard.limits(program).items())
    return [
        *lines,
        *frame.notes,
        f"A sample is bad if it is not finite, or larger than: {limits}.",
        f"The last throttles are then held, for {guard.patience(program)} bad samples in a row.",
        "After that the motors stop, and the next good sample starts the controller afresh.",
    ]
