"""On the ground the craft cannot turn, so an integrator would wind the motors up to full power."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quad_mj.control.part import Part, Shapes
from quad_mj.sim.arrays import norm

LAUNCH_THROTTLE = 0.25  # as in Betaflight
HEADROOM = 0.3  # of a motor over the collective, on the ground
SHARE_OF_HOVER = 0.7  # of its throttle: below this no craft stays up, so it caps both
STILL_RAD_S = np.radians(5)
STILL_S = 0.3
SMOOTHING_S = 0.01  # keeps the motors' vibration from counting as a turn


@dataclass
class GroundDetector(Part):
    """Grounded until the throttle is first raised, and later while still at too low a throttle.

    A grounded controller must empty its integrators and `limit` its throttles. A calm dive looks
    the same, but there the limited throttles do turn the craft, which ends the state at once.
    """

    state_shapes: ClassVar[Shapes] = {"launched": (1,), "still_s": (1,), "rate": (3,)}

    dt: float

    @property
    def grounded(self) -> np.ndarray:
        """(n, 1)."""
        return np.logical_or(self.state.launched < 0.5, self.state.still_s >= STILL_S)

    def start_airborne(self) -> None:
        self.state.launched = np.ones_like(self.state.launched)

    def update(self, gyro: np.ndarray, setpoint: np.ndarray, collective: np.ndarray) -> None:
        state, throttled_up = self.state, collective[:, None] > self._capped(LAUNCH_THROTTLE)
        state.launched = np.where(throttled_up, 1.0, state.launched)
        state.rate = state.rate + self.dt / (self.dt + SMOOTHING_S) * (gyro - state.rate)
        turning = norm(state.rate)[:, None] > STILL_RAD_S
        # Staying still against the sticks is stronger evidence.
        evidence = self.dt * (1 + norm(setpoint)[:, None] / STILL_RAD_S)
        still_s = np.minimum(state.still_s + evidence, STILL_S)
        lifting = collective[:, None] > self._capped(1.0)
        state.still_s = np.where(np.logical_or(lifting, turning), 0.0, still_s)

    def limit(self, throttle: np.ndarray, collective: np.ndarray) -> np.ndarray:
        ceiling = collective[:, None] + self._capped(HEADROOM)
        return np.where(self.grounded, np.minimum(throttle, ceiling), throttle)

    def _capped(self, throttle: float) -> float:
        return min(throttle, SHARE_OF_HOVER * self.airframe.hover_throttle)
