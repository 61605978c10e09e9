"""The rate benchmark: 64 pulses of commanded rate."""

from dataclasses import replace

import numpy as np

from quad_mj.analysis.metrics import by_axis, chatter, step_metrics
from quad_mj.settings import World
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks import scaling
from quad_mj.tasks.commands import BENCHMARK_SEED, Commands, draw_setpoints, pulse_ticks, pulses
from quad_mj.tasks.rate_rig import RateRig
from quad_mj.tasks.rig import Flight, Pilot, fly

SETPOINTS = 64
CRAFTS_PER_SETPOINT = 4  # in an imperfect world
WINDOW_MS, TAIL_MS, IDLE_MS = 1018, 200, 100
RECORDED = (
    "pos",
    "quat",
    "rate",
    "gyro",
    "gyro_bias",
    "accelerometer",
    "setpoint",
    "collective",
    "throttle",
    "rotor_speed",
    "command",
)


def commands(
    conditions: Conditions, seed: int = BENCHMARK_SEED, count: int = SETPOINTS
) -> Commands:
    airframe = conditions.airframe
    setpoints = draw_setpoints(np.random.default_rng(seed), count, airframe)
    return pulses(setpoints, pulse_ticks(airframe), airframe.hover_throttle)


def measure(pilot: Pilot, conditions: Conditions, seed: int = BENCHMARK_SEED) -> dict[str, float]:
    """All the metrics, on the setpoints drawn with `seed`."""
    pulse = commands(conditions, seed)
    if conditions.world != World():
        pulse = pulse.repeated(CRAFTS_PER_SETPOINT)
    rig = started(conditions, pulse, seed)
    flight = fly(rig, pilot, ("rate", "throttle"))
    stretch, (on, off, _) = scaling.stretch(conditions.airframe), pulse_ticks(conditions.airframe)
    window, tail, idle = (round(ms * stretch) for ms in (WINDOW_MS, TAIL_MS, IDLE_MS))

    setpoint, throttle, error = pulse.values[:, 1, :3], flight["throttle"], flight["rate"]
    error += rig.sim.imu.bias  # no controller can see the bias, so it is not held against any
    step = step_metrics(error[on : on + window] / setpoint, tail)
    error[on:off] -= setpoint
    return {
        **by_axis("rise_ms", step.rise),
        **by_axis("settling_ms", step.settling),
        **by_axis("overshoot_pct", 100 * step.overshoot),
        **by_axis("steady_state_pct", 100 * step.steady_state),
        **tracking(error, throttle),
        "idle_throttle": float(throttle[on - idle : on].mean()),
        "rise_failures": int(step.never_rose.sum()),
        "settling_failures": int(step.never_settled.sum()),
    }


def tracking(error: np.ndarray, throttle: np.ndarray) -> dict[str, float]:
    """The metrics that need no step."""
    return {
        **by_axis("mae_deg_s", np.degrees(np.abs(error).mean(axis=0))),
        **by_axis("mse_deg2_s2", np.degrees(1) ** 2 * np.square(error).mean(axis=0)),
        "throttle": float(throttle.mean()),
        "chatter": chatter(throttle),
    }


def record(pilot: Pilot, conditions: Conditions, followed: Commands | None = None) -> Flight:
    """Every signal of one craft; by default on the benchmark's first setpoint."""
    conditions = replace(conditions, accelerometer=True)
    rig = started(
        conditions, followed or commands(conditions, count=1), spinning=followed is not None
    )
    flight = {name: values[:, 0] for name, values in fly(rig, pilot, RECORDED).items()}
    flight["thrust"] = rig.sim.rotor_thrust(flight["rotor_speed"])
    return flight | {"time": np.arange(len(flight["rate"])) * rig.sim.dt}


def started(
    conditions: Conditions, followed: Commands, seed: int = BENCHMARK_SEED, spinning: bool = False
) -> RateRig:
    rig = RateRig(conditions, len(followed.times))
    rig.sim.seed(np.random.SeedSequence(seed, spawn_key=(2,)))
    rig.start(followed, spinning=spinning)
    return rig
