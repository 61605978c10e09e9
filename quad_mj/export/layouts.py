"""The axes and the motor order in which an export meets its caller: ours, or a firmware's."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from quad_mj.common import QuadError, files
from quad_mj.sim import Airframe

BODY_VECTORS = ("gyro", "setpoint", "accel")
LAYOUTS = files.read_yaml(files.ASSETS / "layouts.yaml")


@dataclass(frozen=True)
class Frame:
    layout: dict[str, Any]  # one of `LAYOUTS`
    corners: list[str]  # of our rotors
    rotors: list[int]  # our rotor for each of the caller's motors
    is_props_out: bool = False

    @classmethod
    def of(cls, airframe: Airframe, name: str | None = None) -> "Frame":
        layout, corners = LAYOUTS[name or "ours"], _corners(airframe)
        if name is None:
            return cls(layout, corners, [0, 1, 2, 3])
        if set(corners) != set(layout["corners"]):
            found = ", ".join(corners)
            raise QuadError(f"--layout {name} is for an X frame; these rotors are {found}")
        spins = dict(zip(corners, airframe.spin, strict=True))
        if {spins["front left"], spins["rear right"]} & {spins["front right"], spins["rear left"]}:
            raise QuadError(f"--layout {name} needs each diagonal's rotors to spin the same way")
        if (is_props_out := spins["front left"] == "ccw") and "props_out" not in layout:
            raise QuadError(f"this airframe has props out, and on a {name} {layout['props_in']}")
        return cls(layout, corners, [*map(corners.index, layout["corners"])], is_props_out)

    def to_ours(self, inputs: dict[str, Any]) -> dict[str, Any]:
        signs = self.layout["signs"]
        ours = {name: x * signs if name in BODY_VECTORS else x for name, x in inputs.items()}
        if "rotor_speed" in ours:
            ours["rotor_speed"] = ours["rotor_speed"][:, np.argsort(self.rotors)]
        return ours


def check_runs(controller: Any, name: str | None) -> None:
    """Refuse a controller that this firmware cannot run."""
    offered, loop_s = (LAYOUTS[name or "ours"].get(key) for key in ("inputs", "loop_s"))
    if name and bool(offered) != ("pos" in controller.inputs):
        kind = "controllers for free flight" if offered else "rate controllers"
        raise QuadError(f"--layout {name} applies only to {kind}")
    if offered and (missing := set(controller.inputs) - set(offered)):
        raise QuadError(f"it takes {min(missing)}, which the {name}'s firmware does not give it")
    if loop_s and abs(math.remainder(controller.dt, loop_s)) > 1e-9:
        raise QuadError(f"its dt must be a whole number of the {name}'s loops of {loop_s} s")


def _corners(airframe: Airframe) -> list[str]:
    corners = []
    for x, y, _ in airframe.rotor_pos:
        slack = 0.2 * max(abs(x), abs(y))
        along = "front" if x > slack else "rear" if x < -slack else ""
        across = "left" if y > slack else "right" if y < -slack else ""
        corners.append(f"{along} {across}".strip())
    return corners
