"""A controller for free flight whose few gains have names, and are found by a tuner."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np

from quad_mj.control.inputs import Inputs
from quad_mj.control.part import Part
from quad_mj.sim.airframe.nominal import Airframe


@dataclass
class Tunable(Part, ABC):
    """`k` has each gain as a column, since a tuner gives each craft a value of its own."""

    task: ClassVar[str] = "track"
    dt: ClassVar[float]
    inputs: ClassVar[tuple[str, ...]]

    gains: dict[str, Any]

    def __post_init__(self) -> None:
        if self.gains.keys() != (names := self.first_guess(self.airframe).keys()):
            raise ValueError(f"its gains must be {', '.join(names)}")
        columns = {name: np.array(x, float).reshape(-1, 1) for name, x in self.gains.items()}
        if not all(np.isfinite(x).all() for x in columns.values()):
            raise ValueError("its gains must be numbers")
        self.k = SimpleNamespace(**columns)

    @property
    def preview_s(self) -> tuple[float, ...]:
        return ()

    @classmethod
    @abstractmethod
    def first_guess(cls, airframe: Airframe, lateness_s: float = 0.0) -> dict[str, float]:
        """Gains that fly this airframe, on a state estimate that is so late on average."""

    def tuned(self) -> list[tuple[dict[str, Any], str]]:
        return [(vars(self.k), name) for name in self.gains]

    def __call__(self, **inputs: Any) -> np.ndarray:
        return self.control(Inputs(**inputs))

    @abstractmethod
    def control(self, inputs: Inputs) -> np.ndarray:
        """(n, 4) throttles in [0, 1]."""


def pace_of(airframe: Airframe, lateness_s: float) -> float:
    """In 1/s: about how fast the craft can change its tilt, given its torque, lag and delays."""
    turning_s = (airframe.motor_lag / airframe.authority[:2].min()) ** (1 / 3)
    return float(
        1 / (0.7 * turning_s + 0.6 * airframe.motor_lag + 3 * airframe.delay + 3 * lateness_s)
    )
