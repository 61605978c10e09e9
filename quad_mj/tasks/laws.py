"""Which control law a task, an airframe and a kind of action call for."""

from typing import Any

import numpy as np

from quad_mj.checking import checked
from quad_mj.control import cascade
from quad_mj.control.law import GainLaw, Law
from quad_mj.control.rate_motors import RateMotors
from quad_mj.control.rate_pid import RatePid
from quad_mj.control.rate_published import PublishedRateMotors
from quad_mj.control.spiral_motors import GUIDANCE_GAINS, SpiralMotors
from quad_mj.files import CONF, read_yaml
from quad_mj.settings import CascadeGains, RateGains, SpiralTask, Task
from quad_mj.sim.airframe import Airframe
from quad_mj.tasks import scaling


def motor_law(task: Task, airframe: Airframe) -> Law:
    """The policy sets the throttles: at 1 kHz on the racer's rates, at 100 Hz in free flight."""
    published = task.observation == "published"
    if isinstance(task, SpiralTask):
        guidance = GUIDANCE_GAINS * scaling.cascade_gain_scale(airframe)[:9]
        return SpiralMotors(airframe, 1, guidance, task.feedforward, published)
    hold = round(scaling.slowness(airframe))  # so that a step spans about as many decisions
    if published:
        return PublishedRateMotors(airframe, hold)
    observer_hz, sensitivity = task.observer_hz / hold, scaling.overload(airframe) ** -0.5
    return RateMotors(
        airframe, hold, observer_hz, task.observer_delay_s, sensitivity, task.commands == "pilot"
    )


def gain_law(task: Task, airframe: Airframe, gains: Any, filter_s: Any = 0.0) -> GainLaw:
    """A PID on these gains. A policy may move them: at 200 Hz on rates, at 50 Hz in free flight."""
    published = task.observation == "published"
    if isinstance(task, SpiralTask):
        low, high = cascade_bounds(airframe)
        return cascade.Cascade(airframe, 10, gains, low, high, task.feedforward, published)
    hold = round(5 * scaling.stretch(airframe))
    law: GainLaw = RatePid.around(airframe, gains, filter_s, hold, published=published)
    return law


def fixed_pid(task: Task, airframe: Airframe, gains: dict[str, Any] | None = None) -> GainLaw:
    """The PID with gains as the config writes them; by default those of `agent=pid`."""
    gains = gains or read_yaml(CONF / "recipe" / f"{task.name}_pid.yaml")["agent"]["gains"]
    if isinstance(task, SpiralTask):
        values = np.concatenate(list(checked(CascadeGains, gains).model_dump().values()))
        return gain_law(task, airframe, values * scaling.cascade_gain_scale(airframe))
    rate = checked(RateGains, gains)
    return gain_law(task, airframe, rate.roll + rate.pitch + rate.yaw, rate.derivative_filter_s)


def cascade_bounds(airframe: Airframe) -> tuple[np.ndarray, np.ndarray]:
    scale = scaling.cascade_gain_scale(airframe)
    return cascade.LOW_GAINS * scale, cascade.HIGH_GAINS * scale


def carried_over(task: Task, airframe: Airframe, pid: Law) -> GainLaw:
    """A PID for `airframe` that places the poles where `pid` does on its own, in motor lags."""
    assert isinstance(pid, GainLaw)
    if isinstance(pid, RatePid):
        scale = scaling.rate_gain_scale(airframe) / scaling.rate_gain_scale(pid.airframe)
        filter_s = (
            pid.derivative_filter_s * scaling.stretch(airframe) / scaling.stretch(pid.airframe)
        )
        return gain_law(task, airframe, pid.gains * scale, filter_s)
    scale = scaling.cascade_gain_scale(airframe) / scaling.cascade_gain_scale(pid.airframe)
    return gain_law(task, airframe, pid.gains * scale)
