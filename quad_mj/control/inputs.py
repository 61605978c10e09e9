"""What a controller may be given. Every input has one row for each craft, in SI units."""

from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple, Protocol

import numpy as np

from quad_mj.common import QuadError

Inputs = SimpleNamespace  # a controller's inputs, as attributes


class Input(NamedTuple):
    shape: tuple[int, ...]  # of one craft's; −1 is the number of look-ahead times
    meaning: str


INPUTS = {
    "gyro": Input((3,), "roll, pitch and yaw rate in rad/s, about the body axes"),
    "accel": Input((3,), "specific force in m/s^2, along the body axes"),
    "rotor_speed": Input((4,), "each rotor's speed, as a fraction of its maximum"),
    "setpoint": Input((3,), "the wanted roll, pitch and yaw rate in rad/s"),
    "collective": Input((), "0 to 1, the throttle that four equal motors need for the thrust"),
    "pos": Input((3,), "position in m, in the world frame"),
    "vel": Input((3,), "velocity in m/s, in the world frame"),
    "quat": Input((4,), "attitude as a wxyz quaternion, from body axes to world axes"),
    "ref_pos": Input((3,), "the reference's position in m"),
    "ref_vel": Input((3,), "the reference's velocity in m/s"),
    "ref_acc": Input((3,), "the reference's acceleration in m/s^2"),
    "ref_jerk": Input((3,), "the reference's jerk in m/s^3"),
    "ref_yaw": Input((), "the wanted yaw in rad"),
    "ref_ahead": Input((-1, 3), "the reference's position in m at each look-ahead time"),
}


class Controller(Protocol):
    """Named inputs in, four throttles out. It is called every `dt` seconds."""

    @property
    def task(self) -> str: ...
    @property
    def dt(self) -> float: ...
    @property
    def inputs(self) -> Sequence[str]: ...
    @property
    def preview_s(self) -> Sequence[float]: ...

    def reset(self, count: int) -> None: ...
    def __call__(self, **inputs: np.ndarray) -> np.ndarray: ...


def input_shapes(names: Iterable[str], owner: Any) -> dict[str, tuple[int, ...]]:
    """Of one craft's inputs. The owner, a controller or a fleet, may declare `own_inputs`."""
    times = len(getattr(owner, "preview_s", ()))
    ours = {name: [times if size < 0 else size for size in x.shape] for name, x in INPUTS.items()}
    shapes = ours | dict(getattr(owner, "own_inputs", {}))
    if unknown := set(names) - shapes.keys():
        raise QuadError(f"there is no input {min(unknown)}: choose from {', '.join(shapes)}")
    return {name: tuple(shapes[name]) for name in names}
