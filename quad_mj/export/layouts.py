"""Firmwares' body axes and motor orders.

Betaflight: its `mixerQuadX` table, whose yaw column it negates unless `yaw_motors_reversed` is
on, and its guide "Running with reversed motors". PX4: its generic quadcopter frame (`CA_ROTORn_PX`,
`_PY` and `_KM`, which is positive for a counter-clockwise rotor) and `VehicleAngularVelocity`.
"""

from dataclasses import dataclass

from quad_mj.errors import QuadError
from quad_mj.sim.airframe import Airframe


@dataclass(frozen=True)
class Layout:
    axes: str
    signs: tuple[int, int, int]  # from its body rates to ours
    motors: tuple[tuple[str, str], ...]  # each one's corner, and its spin seen from above

    def rotor_order(self, airframe: Airframe, name: str) -> list[int]:
        """Our rotor for each of the firmware's motors."""
        corners = [corner(airframe, rotor) for rotor in range(4)]
        if set(corners) != {place for place, _ in self.motors}:
            raise QuadError(
                f"--layout {name} is for an X frame; these rotors are {', '.join(corners)}"
            )
        order = [corners.index(place) for place, _ in self.motors]
        for rotor, (place, spin) in zip(order, self.motors, strict=True):
            if airframe.spin[rotor] != spin:
                raise QuadError(
                    f"--layout {name} spins the {place} rotor {spin}, but this airframe spins it "
                    f"{airframe.spin[rotor]}: export without a layout, and map the motors yourself"
                )
        return order


OUR_AXES = "x forward, y left, z up"
LAYOUTS = {
    "betaflight": Layout(
        OUR_AXES,
        (1, 1, 1),
        (("rear right", "cw"), ("front right", "ccw"), ("rear left", "ccw"), ("front left", "cw")),
    ),
    "px4": Layout(
        "x forward, y right, z down",
        (1, -1, -1),
        (("front right", "ccw"), ("rear left", "ccw"), ("front left", "cw"), ("rear right", "cw")),
    ),
}


def corner(airframe: Airframe, rotor: int) -> str:
    x, y, _ = airframe.rotor_pos[rotor]
    slack = 0.2 * max(abs(x), abs(y))
    along = "front" if x > slack else "rear" if x < -slack else ""
    across = "left" if y > slack else "right" if y < -slack else ""
    return f"{along} {across}".strip()
