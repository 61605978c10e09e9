"""The cascade's gains on any airframe: given, to be tuned, or carried over from another."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from quad_mj.common.checking import Section, Size, checked
from quad_mj.control.classical.cascade import Cascade
from quad_mj.sim import Airframe
from quad_mj.sim.airframe import mjcf
from quad_mj.tasks import Search

STOCK_AIRFRAME = "cruiser"
# On the cruiser: Kp, Ki, Kd for x, y and z, then Kp, Kd for roll, pitch and yaw.
PUBLISHED_LOW = np.array([0.5, 0.001, 0.1] * 3 + [0.1, 0.01] * 3)
PUBLISHED_HIGH = np.array([20, 0.5, 10] * 3 + [10, 5] * 3)
FIRST_GUESS = np.array([8, 0.2, 4.8] * 3 + [7.5, 1.2] * 2 + [1.35, 0.72])
# Paths turn every way, so the search ties y to x, and pitch to roll.
_TIED = [name.replace("y_", "x_").replace("pitch", "roll") for name in Cascade.gain_names]
_FREE = list(dict.fromkeys(_TIED))


class Gains(Section):
    x: tuple[Size, Size, Size]
    y: tuple[Size, Size, Size]
    z: tuple[Size, Size, Size]
    roll: tuple[Size, Size]
    pitch: tuple[Size, Size]
    yaw: tuple[Size, Size]


def gain_scale(airframe: Airframe, slows: bool = True) -> np.ndarray:
    """(15,): what turns the cruiser's gains into ones that place the same poles, in motor lags."""
    cruiser = mjcf.describe(mjcf.shipped(STOCK_AIRFRAME))
    pace = min(cruiser.motor_lag / airframe.motor_lag, 1.0) if slows else 1.0
    inner = np.outer(np.diag(airframe.inertia) / np.diag(cruiser.inertia), [pace**2, pace])
    return np.concatenate([[pace**2, pace**3, pace] * 3, inner.ravel()])


def bounds(airframe: Airframe) -> tuple[np.ndarray, np.ndarray]:
    return PUBLISHED_LOW * gain_scale(airframe), PUBLISHED_HIGH * gain_scale(airframe)


def fixed(airframe: Airframe, values: Mapping[str, Any], feedforward: bool) -> Cascade:
    gains = np.concatenate(list(checked(Gains, values, "agent.gains").model_dump().values()))
    return Cascade(airframe, gains * gain_scale(airframe), feedforward)


def search(airframe: Airframe, feedforward: bool) -> Search:
    free = [Cascade.gain_names.index(name) for name in _FREE]
    tied, (low, _) = [_FREE.index(name) for name in _TIED], bounds(airframe)
    high = PUBLISHED_HIGH * gain_scale(airframe, slows=False)  # a large Kd makes up for slow motors
    return Search(
        lambda values: Cascade(airframe, values[..., tied].clip(low, high), feedforward),
        (FIRST_GUESS * gain_scale(airframe))[free],
        low[free],
        high[free],
    )


def carried_over(pid: Cascade, airframe: Airframe, feedforward: bool) -> Cascade:
    gains = pid.gains * (gain_scale(airframe) / gain_scale(pid.airframe))
    return Cascade(airframe, gains, feedforward)
