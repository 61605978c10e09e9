"""Free flight's model for gradients, against MuJoCo."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from conftest import quiet_conditions

import quad_mj
from quad_mj.agents.bptt import ModelStep
from quad_mj.runs import config
from quad_mj.runs.settings import Settings
from quad_mj.sim.airframe.sheet import Sheet, build
from quad_mj.tasks.track.trajectories import FAMILIES

SETTINGS = Settings(config.default("task=track", "agent=bptt"))
THROTTLES = np.random.default_rng(1).uniform(0.5, 0.75, (6, 4)).repeat(10, axis=0)


def frontend(conditions):
    return SETTINGS.frontend("motors", conditions.airframe, None)


def weaken(craft):
    craft.wrench[:, :, 1] *= 0.9
    craft.mass *= 0.9


def stretch_of_zigzag(rng):
    loaded = {"mass_factor": 1.1, "push": (0.1, 0, 0), "push_s": (2.1, 2.3)}
    thrown = {"velocity": (1, -0.5, 0.3), "rate": (0.5, -1, 1), "rotor_speed": (0.5, 0.6, 0.7, 0.6)}
    more = {"change": weaken, "change_s": 2.2, **loaded, **thrown}
    return replace(FAMILIES["zigzag"].draw(rng), start_s=2, **more)


def any_stock_craft(rng):
    name = rng.choice(["cruiser", "racer", "crazyflie", "nf1"])
    return replace(stretch_of_zigzag(rng), airframe=quiet_conditions(str(name)).airframe)


@pytest.mark.parametrize(
    ("draw", "world", "swing"),
    [
        (stretch_of_zigzag, "perfect", 1),
        (stretch_of_zigzag, {"drag": 1, "wind_m_s": 3, "rotor": 0.1, "cog_m": 0.005}, 1),
        (stretch_of_zigzag, {"estimate_delay_s": 0.05, "inertia": 0.3, "lag": 0.3, "mass": 0.2}, 1),
        (stretch_of_zigzag, {"drag": 0.1, "wind_m_s": 3, "rotor_drag_1_s": 2}, 1),
        (any_stock_craft, "perfect", 0.1),
    ],
)
def test_it_flies_each_craft_as_mujoco_does(draw, world, swing):
    conditions = quiet_conditions("cruiser", world=world)
    task = SETTINGS.task.model_copy(update={"draw_mission": draw})
    fleet = task.episodes(frontend(conditions), conditions, 0, 8)
    model = task.model(fleet, conditions)

    def given():
        signals = {name: getattr(fleet, name).copy() for name in fleet.scheduled}
        noises = {name: np.zeros((8, width)) for name, width in model.noises.items()}
        return SimpleNamespace(**signals, **noises, craft=fleet.craft[:])

    model.reset(8)
    model.start(fleet.sim, np.arange(8), given())
    for throttle in 0.6 + swing * (THROTTLES[: 60 if swing == 1 else 30] - 0.6):
        model.step(np.tile(throttle, (8, 1)), given())
        fleet.step(throttle)
    simulated, modelled = fleet.inputs(), vars(model.inputs(given()))
    assert abs(simulated["gyro"]).max() > 0.5 and simulated["ref_ahead"].any()
    for name, values in simulated.items():
        assert modelled[name] == pytest.approx(values, abs=0.02, rel=0.01), name


def differentiable(count):
    conditions = quiet_conditions("cruiser", world="robust")
    return SETTINGS.task.differentiable(conditions, frontend(conditions), SETTINGS.reward, count)


def test_gradients_match_differences():
    env, generator = differentiable(3), torch.Generator().manual_seed(0)

    def outcome(actions):
        env.reset(0)
        state, total = torch.from_numpy(env.open_window(10)[0]), 0
        for action in actions:
            state, observation, scores = ModelStep.apply(env, state, action)
            total = total + scores[:, :2].sum() + observation.sum()
        return total

    actions, along = 0.05 * torch.randn(2, 10, 3, 4, dtype=torch.float64, generator=generator)
    (gradient,) = torch.autograd.grad(outcome(actions.requires_grad_()), actions)
    higher, lower = (outcome(actions + x * along).item() for x in (1e-6, -1e-6))
    assert (gradient * along).sum().item() == pytest.approx((higher - lower) / 2e-6, rel=1e-3)


@pytest.mark.parametrize("action", [[-9] * 4, [9] * 4], ids=["stopped", "overloaded"])
def test_a_saturated_rotor_leaves_a_gradient(action):
    sheet = Sheet(mass_kg=0.027, arm_m=0.04, max_thrust_n=0.24, max_rpm=26000, motor_lag_s=0.1)
    text = build(sheet.model_copy(update={"speed_curve": 1.3, "battery_sag": 0.2}))
    conditions = replace(quiet_conditions(), mjcf=text)
    env = SETTINGS.task.differentiable(conditions, frontend(conditions), SETTINGS.reward, 1)
    env.reset(0)
    state = torch.from_numpy(env.open_window(10)[0]).requires_grad_()
    _, observation, _ = ModelStep.apply(env, state, torch.tensor([action], dtype=torch.float64))
    (gradient,) = torch.autograd.grad(observation.sum(), state)
    assert gradient.isfinite().all() and gradient.any()


def test_a_crashed_craft_scores_nothing_and_starts_anew():
    env, flip = differentiable(1), np.array([[1.0, 1, -1, -1]])
    env.reset(0), env.open_window(100)
    scores = [env.step(flip)[0][2] for _ in range(100)]
    assert scores[0].any() and not scores[-1].any()
    env.open_window(100)
    assert env.fleet.tick == 100 and env.step(flip)[0][2].any()


def test_a_short_training_flies_in_mujoco():
    words = ["task=track", "agent=bptt", "trajectory=smooth", "steps=300000", "agent.horizon=50"]
    metrics = quad_mj.train(*words, out="run", threads=1).metrics
    assert metrics["crashes"] == 0 and metrics["distance_m"] < 0.015
