"""Free flight's model for gradients, against MuJoCo."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from conftest import quiet_conditions

import quad_mj
from quad_mj import config
from quad_mj.agents.bptt import ModelStep
from quad_mj.settings import Settings
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.model import TrackModel
from quad_mj.tasks.track.trajectories import FAMILIES

SETTINGS = Settings(config.default("task=track", "agent=bptt"))
THROTTLES = np.random.default_rng(1).uniform(0.5, 0.75, (6, 4)).repeat(10, axis=0)


def architecture(conditions):
    return SETTINGS.task.architecture("motors", conditions.airframe, None)


def flown_open_loop(conditions, count, throttles):
    """The fleet and the model's inputs at the end of part of a zigzag, with a payload and a push."""
    rng = np.random.default_rng(0)
    loaded = {"mass_factor": 1.1, "push": (0.1, 0, 0), "push_s": (2.1, 2.3)}
    missions = [replace(FAMILIES["zigzag"].draw(rng), start_s=2, **loaded)] * count
    fleet = TrackFleet.on(missions, architecture(conditions), conditions)
    model = TrackModel(fleet.airframe, 0.002, conditions.imu, conditions.world, substeps=5)
    craft, given = model.draw(rng, fleet, missions, len(throttles) + 1)
    craft = SimpleNamespace(**craft)
    ticks = [SimpleNamespace(**{k: x[:, t] for k, x in given.items()}) for t in range(61)]
    model.reset(count)
    model.start(craft, ticks[0])
    for throttle, coming in zip(throttles, ticks[1:], strict=True):
        fleet.step(throttle)
        model.step(np.tile(throttle, (count, 1)), craft, coming)
    return fleet.inputs(), vars(model.inputs(craft, ticks[-1]))


def test_it_flies_as_mujoco_does():
    simulated, modelled = flown_open_loop(quiet_conditions("cruiser"), 1, THROTTLES)
    assert abs(simulated["gyro"]).max() > 0.5 and simulated["ref_ahead"].any()
    for name, values in simulated.items():
        assert modelled[name] == pytest.approx(values, abs=0.003), name


@pytest.mark.parametrize(
    "world",
    [
        {"drag": 1, "wind_m_s": 3, "gust_m_s": 1, "rotor": 0.1},
        {"estimate_delay_s": 0.05, "position_noise_m": 0.02, "velocity_noise_m_s": 0.1},
    ],
)
def test_its_crafts_vary_as_the_simulators_do(world):
    """Inertia, mass and lag are left out, since the model draws harder ones on purpose."""
    simulated, modelled = flown_open_loop(quiet_conditions("cruiser", world=world), 600, THROTTLES)
    for name in ("pos", "vel"):
        spread = simulated[name].std(axis=0)
        assert modelled[name].std(axis=0) == pytest.approx(spread, rel=0.15)
        assert (abs((modelled[name] - simulated[name]).mean(axis=0)) < 0.2 * spread).all()


def differentiable(count):
    conditions = quiet_conditions("cruiser", world="robust")
    return SETTINGS.task.differentiable(
        conditions, architecture(conditions), SETTINGS.reward, count
    )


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


def test_a_crashed_craft_scores_nothing_and_starts_anew():
    env, flip = differentiable(1), np.array([[1.0, 1, -1, -1]])
    env.reset(0), env.open_window(100)
    scores = [env.step(flip)[0][2] for _ in range(100)]
    assert scores[0].any() and not scores[-1].any()
    env.open_window(100)
    assert env.tick == 0 and env.step(flip)[0][2].any()


def test_a_short_training_flies_in_mujoco():
    words = ["task=track", "agent=bptt", "trajectory=smooth", "steps=300000", "agent.horizon=50"]
    metrics = quad_mj.train(*words, out="run", threads=1).metrics
    assert metrics["crashes"] == 0 and metrics["distance_m"] < 0.015
