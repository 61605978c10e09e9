"""Whether a controller made for one airframe drives the right motors on another."""

import numpy as np

from quad_mj.common.errors import QuadError
from quad_mj.sim.airframe.nominal import Airframe

MOST_TURNED = np.radians(35)  # less than from an X frame to a + frame


def check_same_layout(label: str, made_for: Airframe, flown: Airframe) -> None:
    own, other = (np.angle(frame.rotor_pos[:, :2] @ [1, 1j]) for frame in (made_for, flown))
    for rotor, (expected, found) in enumerate(zip(own, other, strict=True)):
        if np.cos(expected - found) < np.cos(MOST_TURNED):
            raise QuadError(
                f"{label} was made for another motor order: its motor {rotor + 1} is "
                f"{_place(expected)}, but this airframe's is {_place(found)}; train on this one"
            )
    for rotor, (expected, found) in enumerate(zip(made_for.spin, flown.spin, strict=True)):
        if expected != found:
            raise QuadError(
                f"{label} was made for other spins: its motor {rotor + 1} spins {expected}, "
                f"but this airframe's spins {found}; train on this airframe"
            )


def _place(angle: float) -> str:
    places = (
        "front",
        "front left",
        "left",
        "rear left",
        "rear",
        "rear right",
        "right",
        "front right",
    )
    return places[round(angle / (np.pi / 4)) % 8]
