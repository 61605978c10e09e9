"""Every reward term, against a value worked out by hand."""

import gymnasium
import numpy as np
import pytest
from conftest import SILENT

from quad_mj.common.files import read_preset
from quad_mj.control.inputs import Inputs
from quad_mj.tasks.track.missions import HOVER, Mission


def terms(env, action, throttle, previous):
    """Of the env's present state, as if this step had led to it."""
    batch = env.unwrapped.batch
    previous = {"throttle": [0] * 4, "rate": [0] * 3, "action": [0] * 4} | previous
    step = batch.task.step(
        batch.fleet,
        batch.architecture,
        Inputs(**batch.fleet.inputs()),
        np.array([action], float),
        np.array([throttle], float),
        Inputs(**{name: np.array([values], float) for name, values in previous.items()}),
    )
    return {name: term(step).item() for name, term in batch.task.reward_terms.items()}


def test_rate_terms():
    env = gymnasium.make("quad_mj:QuadRate-v0", imu=dict(SILENT) | {"gyro_mean_deg_s": (0, 0, 1)})
    env.reset(seed=0)
    fleet = env.unwrapped.batch.fleet
    fleet.setpoint[:], fleet.direction[:] = np.radians([100, 50, -20]), [1, 1, -1]
    fleet.sim.rate[:] = np.radians([103, 41, -30])  # errors of 3, −9 and, with the bias, −9 deg/s
    fleet.collective[:], fleet.sim.rotor_speed[:] = 0.5, [0.4, 0.4, 0.8, 0.8]
    expected = {
        "tracking": -(9 + 81 + 81) * np.radians(1) ** 2,
        "abs_tracking": -50 * (np.log(1 + 3 / 50) + 2 * np.log(1 + 9 / 50)) / 3,
        "log_tracking": -np.log(2 * 4 * 4) / 3,
        "overshoot": -(1 / 2 + 0 + 3 / 4) / 3,  # pitch is short of its setpoint, not past it
        "collective": -(0.4 - 0.25) / (1 + 2 * 4 * 4 / 30),
        "oscillation": -0.7,
        "min_output": 1 - (1 + 0.2) / 4,
        "oversaturation": -1,
        "passive": 0,
    }
    found = terms(env, [0] * 4, [1.2, 0.2, 0, -1], {"throttle": [0.5, 0.5, 0.7, 0.1]})
    assert found == pytest.approx(expected)
    assert terms(env, [0] * 4, [0.3, 0, 0, 0], {})["passive"] == -1
    assert terms(env, [0] * 4, [1, 1, 1, 2], {})["passive"] == -1
    fleet.setpoint[:] = 0
    assert terms(env, [0] * 4, [0.3, 0, 0, 0], {})["passive"] == 0


def spiral_terms(mission, action="motors", vel=(0, 0, 0), rate=(0, 0, 0), speed=0.62):
    env = gymnasium.make(
        "quad_mj:QuadSpiral-v0", action=action, imu=dict(SILENT), draw_mission=lambda _: mission
    )
    env.reset(seed=0)
    sim = env.unwrapped.batch.fleet.sim
    sim.vel[:], sim.rate[:], sim.gyro[:], sim.rotor_speed[:] = vel, rate, rate, speed
    return terms(env, [1, -0.5, 0, 0.5], [0] * 4, {"rate": [0.1, 0, 0]})


def test_spiral_terms():
    # 0.15 m low and sinking at 0.5 m/s, the loop asks for 9.81 + 15 × 0.15 + 6 × 0.5, straight up.
    mission = Mission(HOVER, yaw=0.3, offset=(0, 0, -0.15), attitude=(0.6, 0, 0))
    found = spiral_terms(mission, vel=(0, 0, -0.5), rate=(0.2, -0.1, 0), speed=0.5)
    thrust_error = 15.06 * np.cos(0.6) - 4 * 9 * 0.5**2 / 1.41
    rate_errors = [4 * 0.9 / np.sqrt(1.9) + 0.2, 0.1, 0.9 / np.sqrt(1.9)]
    expected = {
        "tracking": -(0.15**2 + 0.6**2 + 0.3**2),
        "position": -0.5,
        "guidance": -(np.log1p(rate_errors).sum() + np.log1p(thrust_error / 3)) / 3,
        "yaw": -0.75,
        "yaw_overshoot": 0,
        "velocity": -0.25,
        "body_rate": -0.05,
        "smoothness": -(10**2 + 10**2),
        "safety": -1,
        "effort": -(1 + 0.25 + 0.25) / 4,
        "crash": 0,
    }
    assert expected.keys() <= read_preset("reward/tuned", "spiral").keys()
    assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("side", [1, -1])
def test_yaw_overshoot_counts_only_past_the_target(side):
    env = gymnasium.make(
        "quad_mj:QuadSpiral-v0", draw_mission=lambda _: Mission(HOVER, yaw=side * 0.5)
    )
    env.reset(seed=0)
    env.unwrapped.batch.fleet.sim.quat[:] = np.cos(0.55 / 2), 0, 0, side * np.sin(0.55 / 2)
    found = terms(env, [0] * 4, [0] * 4, {})
    assert (found["yaw_overshoot"], found["yaw"], found["safety"]) == pytest.approx(
        (-1 / 2, -1 / 3, 0)
    )


def test_guidance_warns_of_a_flip_and_is_off_for_gains_and_a_crash_costs_one():
    upright, steep = (
        Mission(HOVER, yaw=0, attitude=(roll, 0, 0), angle_limit=1) for roll in (0, 1.2)
    )
    assert spiral_terms(upright, speed=0.61987)["guidance"] == pytest.approx(0, abs=1e-4)
    found = spiral_terms(steep, speed=0)
    misses = (1 + 4 * 1.8 / np.sqrt(2.8)) * (1 + 9.81 * np.cos(1.2) / 3)
    beyond = np.cos(np.radians(55)) - np.cos(1.2)
    assert (found["guidance"], found["crash"]) == pytest.approx(
        (-np.log(misses) / 3 - 3 * beyond, -1)
    )
    assert spiral_terms(steep, "gains")["guidance"] == 0
