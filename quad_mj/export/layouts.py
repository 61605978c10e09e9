"""Firmwares' body axes and motor orders.

Betaflight: its `mixerQuadX` table, whose yaw column it negates unless `yaw_motors_reversed` is
on, and its guide "Running with reversed motors". PX4: its generic quadcopter frame (`CA_ROTORn_PX`,
`_PY` and `_KM`, which is positive for a counter-clockwise rotor) and `VehicleAngularVelocity`;
its parameters `IMU_GYRO_RATEMAX` and `DSHOT_MIN`, and its `ActuatorMotors` message.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from quad_mj.common.errors import QuadError
from quad_mj.sim.airframe.nominal import Airframe

OUR_AXES = "x forward, y left, z up"
BODY_VECTORS = ("gyro", "setpoint", "accel")


@dataclass(frozen=True)
class Layout:
    axes: str
    signs: tuple[int, int, int]  # from its body axes to ours
    corners: tuple[str, ...]  # of its motors
    props_in: str  # the setting for front left cw, which is its default
    props_out: str
    notes: tuple[str, ...] = ()


LAYOUTS = {
    "betaflight": Layout(
        OUR_AXES,
        (1, 1, 1),
        ("rear right", "front right", "rear left", "front left"),
        "set yaw_motors_reversed = OFF",
        "set yaw_motors_reversed = ON",
    ),
    "px4": Layout(
        "x forward, y right, z down",
        (1, -1, -1),
        ("front right", "rear left", "front left", "rear right"),
        "CA_ROTOR0_KM and CA_ROTOR1_KM positive, CA_ROTOR2_KM and CA_ROTOR3_KM negative",
        "CA_ROTOR0_KM and CA_ROTOR1_KM negative, CA_ROTOR2_KM and CA_ROTOR3_KM positive",
        (
            "PX4's rate loop runs at 400 Hz by default: set IMU_GYRO_RATEMAX to the rate above.",
            "In actuator_motors 0 is idle, and less stops a motor. With THR_MDL_FAC = 0, send",
            "  max(throttle - DSHOT_MIN, 0) / (1 - DSHOT_MIN), or NAN if all four throttles are 0.",
        ),
    ),
}


@dataclass(frozen=True)
class Frame:
    """The axes and the motor order in which an export meets its caller."""

    axes: str
    signs: tuple[int, int, int]
    rotors: list[int]  # our rotor for each of the caller's motors
    notes: list[str]

    @classmethod
    def of(cls, airframe: Airframe, name: str | None = None) -> "Frame":
        if name is None:
            return cls(OUR_AXES, (1, 1, 1), [0, 1, 2, 3], [])
        layout, corners = LAYOUTS[name], [corner(airframe, rotor) for rotor in range(4)]
        if set(corners) != set(layout.corners):
            raise QuadError(
                f"--layout {name} is for an X frame; these rotors are {', '.join(corners)}"
            )
        spins = dict(zip(corners, airframe.spin, strict=True))
        rotors = [corners.index(place) for place in layout.corners]
        if {spins["front left"], spins["rear right"]} & {spins["front right"], spins["rear left"]}:
            raise QuadError(
                f"--layout {name} needs the rotors of each diagonal to spin the same way"
            )
        return cls(layout.axes, layout.signs, rotors, [*_spin_notes(name, airframe), *layout.notes])

    def to_ours(self, inputs: dict[str, Any]) -> dict[str, Any]:
        ours = {name: x * self.signs if name in BODY_VECTORS else x for name, x in inputs.items()}
        if "rotor_speed" in ours:
            ours["rotor_speed"] = ours["rotor_speed"][:, np.argsort(self.rotors)]
        return ours


def corner(airframe: Airframe, rotor: int) -> str:
    x, y, _ = airframe.rotor_pos[rotor]
    slack = 0.2 * max(abs(x), abs(y))
    along = "front" if x > slack else "rear" if x < -slack else ""
    across = "left" if y > slack else "right" if y < -slack else ""
    return f"{along} {across}".strip()


def is_props_out(airframe: Airframe) -> bool:
    """Of an X frame."""
    spins = {corner(airframe, rotor): spin for rotor, spin in enumerate(airframe.spin)}
    return spins["front left"] == "ccw"


def _spin_notes(name: str, airframe: Airframe) -> list[str]:
    if not is_props_out(airframe):
        return [f"The motors must spin props in, as {name}'s default:", LAYOUTS[name].props_in]
    return [f"The motors must spin PROPS OUT, against {name}'s default:", LAYOUTS[name].props_out]
