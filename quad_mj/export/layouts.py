"""The axes and the motor order in which an export meets its caller: ours, or a firmware's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from quad_mj.common import QuadError, files
from quad_mj.sim import Airframe

BODY_VECTORS = ("gyro", "setpoint", "accel")


@dataclass(frozen=True)
class Frame:
    corners: list[str]  # of our rotors
    rotors: list[int]  # our rotor for each of the caller's motors
    axes: str = "x forward, y left, z up"
    signs: Sequence[int] = (1, 1, 1)  # from those axes to ours
    notes: Sequence[str] = ()

    @classmethod
    def of(cls, airframe: Airframe, name: str | None = None) -> "Frame":
        corners = _corners(airframe)
        if name is None:
            return cls(corners, [0, 1, 2, 3])
        layout = files.read_yaml(files.ASSETS / "layouts.yaml")[name]
        if set(corners) != set(layout["corners"]):
            raise QuadError(
                f"--layout {name} is for an X frame; these rotors are {', '.join(corners)}"
            )
        spins = dict(zip(corners, airframe.spin, strict=True))
        if {spins["front left"], spins["rear right"]} & {spins["front right"], spins["rear left"]}:
            raise QuadError(
                f"--layout {name} needs the rotors of each diagonal to spin the same way"
            )
        is_out = is_props_out(airframe)
        way = "PROPS OUT, against" if is_out else "props in, as"
        setting = layout["props_out" if is_out else "props_in"]
        notes = [f"The motors must spin {way} {name}'s default:", setting, *layout["notes"]]
        rotors = [corners.index(place) for place in layout["corners"]]
        return cls(corners, rotors, layout["axes"], layout["signs"], notes)

    def to_ours(self, inputs: dict[str, Any]) -> dict[str, Any]:
        ours = {name: x * self.signs if name in BODY_VECTORS else x for name, x in inputs.items()}
        if "rotor_speed" in ours:
            ours["rotor_speed"] = ours["rotor_speed"][:, np.argsort(self.rotors)]
        return ours


def is_props_out(airframe: Airframe) -> bool:
    """Of an X frame."""
    return airframe.spin[_corners(airframe).index("front left")] == "ccw"


def _corners(airframe: Airframe) -> list[str]:
    corners = []
    for x, y, _ in airframe.rotor_pos:
        slack = 0.2 * max(abs(x), abs(y))
        along = "front" if x > slack else "rear" if x < -slack else ""
        across = "left" if y > slack else "right" if y < -slack else ""
        corners.append(f"{along} {across}".strip())
    return corners
