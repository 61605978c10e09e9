"""`agent=betaflight_tuned`: Betaflight's gains, found as the learned flight controller is."""

import time
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field

from quad_mj.common import QuadError
from quad_mj.common.checking import Count, Positive
from quad_mj.control import Inputs
from quad_mj.control.betaflight.controller import Betaflight, with_tune
from quad_mj.control.betaflight.tune import DEFAULT_GAINS, GAIN_NAMES, highest_gains, version_of
from quad_mj.control.policies.learned import Architecture, Frontend
from quad_mj.sim import Airframe, Conditions, dynamics
from quad_mj.sim.airframe import mjcf
from quad_mj.sim.airframe.fit_record import header_of
from quad_mj.tasks import Baseline, Log, Reward, Task

WINDOW_TICKS = 128
CURVE_ROWS = 50
# Of the first guess. A noisy, slow craft tracks a little better with no I and D, but no pilot could
# fly it in a wind.
LOWEST_SHARES = np.array([0.25 if name[:2] in ("i_", "d_") else 0.02 for name in GAIN_NAMES])
LOWER_D, UPPER_D = (
    [GAIN_NAMES.index(f"{term}_{axis}") for axis in ("roll", "pitch")] for term in ("d", "d_max")
)


@dataclass
class GivenGains(Architecture):
    """Its action is the gains, and it observes nothing."""

    task: ClassVar[str] = Betaflight.task
    dt: ClassVar[float] = Betaflight.dt
    inputs: ClassVar[tuple[str, ...]] = Betaflight.inputs
    features: ClassVar[int] = 1
    actions: ClassVar[int] = len(GAIN_NAMES)

    pid: Betaflight

    def observe(self, inputs: Inputs) -> np.ndarray:
        return 0 * inputs.gyro[:, :1]

    def throttle(self, inputs: Inputs) -> np.ndarray:
        return self.pid.control(inputs, self.state.action)


class TunedFirmware(Baseline):
    """Filters and limits stay the log's own: the model lacks the resonances that they guard."""

    is_tuned: ClassVar[bool] = True

    updates: Count  # unless `steps` is given
    envs: Annotated[int, Field(ge=1, le=4096)]
    lr: Positive  # for the gains' logarithms

    def check(self, task: Task, conditions: Conditions) -> None:
        if not task.has_model or Betaflight.task not in task.controller_tasks:
            raise QuadError(f"agent={self.name} is tuned on a pilot's sticks: use task=flight")
        self.first_guess(task, conditions)

    def first_guess(self, task: Task, conditions: Conditions) -> Betaflight:
        return with_tune(conditions.airframe, header_of(conditions.mjcf))

    def controller(
        self, task: Any, conditions: Conditions, steps: int | None, seed: int, log: Log
    ) -> Betaflight:
        from quad_mj.agents.bptt import Constant, Descent, annealed  # torch is slow to import

        airframe, started = conditions.airframe, time.monotonic()
        pid = with_tune(airframe, header := header_of(conditions.mjcf))
        reward = Reward({"abs_tracking": 1.0}, task.reward_terms, {})
        frontend = Frontend(airframe, GivenGains(airframe, WINDOW_TICKS, pid))
        model = task.differentiable(conditions, frontend, reward, self.envs)
        model.reset(seed)
        highest = highest_gains(version_of(header))
        start = np.minimum(_first_guess(airframe), highest)
        gains = Constant(start, LOWEST_SHARES * start, highest)
        descent = Descent(gains, model, horizon=1)
        per_update = self.envs * WINDOW_TICKS
        updates, errors = -(-steps // per_update) if steps else self.updates, []
        for update in range(1, updates + 1):
            errors.append(descent.update(self.lr * annealed(update / updates))["model_error"])
            gains.bound(at_least=dict(zip(UPPER_D, LOWER_D, strict=True)))
            if update * CURVE_ROWS % updates < CURVE_ROWS:
                row = {"steps": update * per_update, "seconds": time.monotonic() - started}
                log(row | {"error": float(np.mean(errors))}, update / updates)
                errors.clear()
        return replace(pid, gains=gains.values().round())


def _first_guess(airframe: Airframe) -> np.ndarray:
    """The defaults, less on an axis that answers more strongly than a five-inch's."""
    own, usual = (
        sum(dynamics.effectiveness(x)) / x.motor_lag
        for x in (airframe, mjcf.describe(mjcf.shipped("five_inch")))
    )
    scale = np.append(np.minimum(usual / own, 1).repeat(5), [1, 1])
    return DEFAULT_GAINS * scale
