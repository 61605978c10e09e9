"""The rate task's reward terms. Each maps a step to one value for each craft."""

from functools import cached_property

import numpy as np

from quad_mj.sim.dynamics import steady_speed
from quad_mj.tasks import Step, Term

PRECISION = np.radians(3)  # where `log_tracking` turns from linear to logarithmic, on the racer
HOPELESS = np.radians(50)


class RateStep(Step):
    @cached_property
    def error(self) -> np.ndarray:
        """(n, 3), in rad/s. No controller can see the gyro's bias, so it counts as rate."""
        return self.rate + self.gyro_bias - self.setpoint

    @cached_property
    def scaled_error(self) -> np.ndarray:
        return self.error / (PRECISION * self.setpoint_scale)

    @cached_property
    def error_factor(self) -> np.ndarray:
        """(n, 3): 1 on the setpoint."""
        return 1 + np.abs(self.scaled_error)

    @property
    def tracking_error(self) -> np.ndarray:
        return np.abs(self.error).sum(axis=1) * (np.degrees(1) / 3)

    @property
    def cut_off(self) -> np.ndarray:
        """A craft that spins away is truncated: a crash would be a way to escape the costs."""
        return super().cut_off | (np.abs(self.rate).max(axis=1) > self.runaway_rate)


def tracking(step: RateStep) -> np.ndarray:
    return -np.square(step.error).sum(axis=1)


def abs_tracking(step: RateStep) -> np.ndarray:
    """The MAE in deg/s, which turns logarithmic for errors that only saturation leaves."""
    return np.log1p(np.abs(step.error) / HOPELESS).sum(axis=1) * (np.degrees(HOPELESS) / -3)


def log_tracking(step: RateStep) -> np.ndarray:
    # A weak axis takes longest to settle, yet each action moves it least, so it weighs more.
    weights = np.sqrt(step.overload)
    return np.log(step.error_factor) @ (-weights / weights.sum())


def overshoot(step: RateStep) -> np.ndarray:
    beyond = np.maximum(step.scaled_error * step.direction, 0)
    return (beyond / (beyond + 1)).sum(axis=1) / -3


def collective(step: RateStep) -> np.ndarray:
    """The error in thrust, which counts only once the rates are near their setpoints."""
    wanted = steady_speed(step.airframe, (np.ones((4, 1)) * step.collective).T)
    error = (np.square(step.rotor_speed) - np.square(wanted)).sum(axis=1) / 4
    return -np.abs(error) / (1 + step.error_factor.prod(axis=1) / 30)


def oscillation(step: RateStep) -> np.ndarray:
    return -np.abs(step.throttle - step.previous_throttle).max(axis=1)


def min_output(step: RateStep) -> np.ndarray:
    return 1 - step.throttle.sum(axis=1) / 4


def oversaturation(step: RateStep) -> np.ndarray:
    return -(step.unclipped_throttle > 1).sum(axis=1)


def passive(step: RateStep) -> np.ndarray:
    idle = step.setpoint.any(axis=1) & ((step.throttle == 0).sum(axis=1) > 2)
    return -1.0 * (idle | (step.throttle == 1).all(axis=1))


TERMS: dict[str, Term] = {
    term.__name__: term
    for term in (
        *(tracking, abs_tracking, log_tracking, overshoot, collective),
        *(oscillation, min_output, oversaturation, passive),
    )
}
