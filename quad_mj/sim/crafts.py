"""A craft is a row of numbers. MuJoCo and the model for gradients both fly these rows."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from quad_mj.sim.airframe.nominal import GRAVITY, Airframe
from quad_mj.sim.arrays import cross, dot

# As in an `Airframe`, so that the equations of `dynamics` take either.
OF_THE_AIRFRAME = {
    "mass": (1,),
    "inertia": (3, 3),
    "wrench": (4, 4),
    "rotor_momentum": (3, 4),
    "lag": (4,),
    "lag_down": (4,),
    "speed_curve": (1,),
    "battery_sag": (1,),
    "rotor_drag": (1,),
    "delay": (1,),
    "gyro_filter": (1,),
    "vibration": (1,),
    "rough_air": (3,),
}
OF_THE_WORLD = {
    "gyro_bias": (3,),
    "gyro_deviation": (3,),
    "accel_bias": (3,),
    "accel_deviation": (1,),
    "estimate_noise": (1,),  # times the world's
    "air_density": (1,),  # for the body's drag
    "wind": (3,),  # its mean, in the world frame
    "gustiness": (1,),  # times the world's
    "lateness": (1,),  # of the state estimate
}
SHAPES = OF_THE_AIRFRAME | OF_THE_WORLD
*_STARTS, WIDTH = np.cumsum([0, *map(math.prod, SHAPES.values())]).tolist()
COLUMNS = {
    name: slice(start, start + math.prod(shape))
    for (name, shape), start in zip(SHAPES.items(), _STARTS, strict=True)
}


class Crafts:
    """Each name in `SHAPES` is a view of `rows`, with the crafts as its first axis, in SI units."""

    rows: np.ndarray

    def __init__(self, rows: np.ndarray) -> None:
        vars(self)["rows"] = rows

    @classmethod
    def of(cls, airframes: Sequence[Airframe]) -> Self:
        """In still air, with perfect sensors."""
        crafts = cls(np.zeros((len(airframes), WIDTH)))
        for name, shape in OF_THE_AIRFRAME.items():
            setattr(crafts, name, np.reshape([getattr(x, name) for x in airframes], (-1, *shape)))
        crafts.estimate_noise = crafts.gustiness = 1
        return crafts

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, ids: Any) -> Self:
        """A copy of these crafts."""
        return type(self)(np.array(self.rows[ids], ndmin=2))

    def __getattr__(self, name: str) -> np.ndarray:
        if name not in SHAPES:
            raise AttributeError(f"a craft has no {name}; it has {', '.join(SHAPES)}")
        view = vars(self)[name] = self.rows[:, COLUMNS[name]].reshape(-1, *SHAPES[name])
        return view

    def __setattr__(self, name: str, values: Any) -> None:
        getattr(self, name)[...] = values

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rows,)  # copies of the views would come apart from the rows

    @property
    def hover_speed(self) -> np.ndarray:
        return np.sqrt(self.mass * GRAVITY / self.wrench[:, 0].sum(axis=1)[:, None])

    @property
    def inverse_inertia(self) -> np.ndarray:
        """By cofactors, which can be traced."""
        x, y, z = (self.inertia[:, axis] for axis in range(3))
        cofactors = np.stack([cross(y, z), cross(z, x), cross(x, y)], axis=1)
        return cofactors / dot(x, cofactors[:, 0])[:, None, None]
