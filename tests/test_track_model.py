"""Free flight's model for gradients, against MuJoCo."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import quiet_conditions
from windows import check_gradients_of, window_of

import quad_mj
from quad_mj.runs import config
from quad_mj.runs.settings import Settings
from quad_mj.sim.airframe.sheet import Sheet, build
from quad_mj.tasks.fleet import Fleet
from quad_mj.tasks.model import delayed
from quad_mj.tasks.track.fleet import TrackFleet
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


@pytest.mark.parametrize("delay_s", [0.0009, 0.003, 0.0035, 0.007])
def test_the_latest_craft_that_the_world_draws_gets_its_whole_throttle(delay_s):
    conditions = quiet_conditions("five_inch", world={"delay_s": delay_s})
    fleet = SETTINGS.task.episodes(frontend(conditions), conditions, 0, 32)
    model = SETTINGS.task.model(fleet, conditions)
    assert delayed(np.ones((32, model.depth, 4)), fleet.craft.delay / model.dt) == pytest.approx(1)


def differentiable(count):
    conditions = quiet_conditions("cruiser", world="robust")
    return SETTINGS.task.differentiable(conditions, frontend(conditions), SETTINGS.reward, count)


def test_gradients_match_differences():
    actions, along = 0.05 * np.random.default_rng(0).normal(size=(2, 10, 3, 4))
    check_gradients_of(lambda: differentiable(3), actions, along)


@pytest.mark.parametrize("action", [[-9] * 4, [9] * 4], ids=["stopped", "overloaded"])
def test_a_saturated_rotor_leaves_a_gradient(action):
    sheet = Sheet(mass_kg=0.027, arm_m=0.04, max_thrust_n=0.24, max_rpm=26000, motor_lag_s=0.1)
    text = build(sheet.model_copy(update={"speed_curve": 1.3, "battery_sag": 0.2}))
    conditions = replace(quiet_conditions(), mjcf=text)
    env = SETTINGS.task.differentiable(conditions, frontend(conditions), SETTINGS.reward, 1)
    env.reset(0)
    window_of(env, np.array([[action]]))
    gradient = env.step_back(0, np.ones(env.observation.shape), np.zeros(3))
    assert np.isfinite(gradient).all() and gradient.any()


def test_a_crashed_craft_scores_nothing_and_starts_anew():
    env, flips = differentiable(1), np.tile([1.0, 1, -1, -1], (100, 1, 1))
    env.reset(0)
    assert window_of(env, flips)[0].all() and env.has_ended.all()
    assert 0 < (steps := env.counters["steps"]) < 100 and not env.observation.any()
    by_observation, tape = np.zeros(env.observation.shape), env.tape
    moved = [env.step_back(k, by_observation, np.ones(3)).any() for k in reversed(range(100))]
    assert moved[::-1] == [k < steps for k in range(100)]
    assert window_of(env, flips)[0].all() and env.fleet.tick == 100
    assert env.tape is tape  # a restart traces nothing again


def test_a_leap_gives_what_the_ticks_give_one_by_one():
    def heavier(crafts):
        crafts.mass *= 1.5

    def started():
        conditions = quiet_conditions("cruiser", world="robust")
        drawn = SETTINGS.task.draw_missions(
            np.random.default_rng(0), 3, SETTINGS.task.flown.episode
        )
        missions = [replace(x, start_s=0, push=(0.1, 0, 0), push_s=(0.1, 0.3)) for x in drawn]
        missions[1] = replace(missions[1], change=heavier, change_s=0.25)
        return TrackFleet.on(missions, frontend(conditions), conditions)

    quick, plain = started(), started()
    for _ in range(3):
        found = quick.leap(20)
        for name, expected in Fleet.leap(plain, 20).items():
            assert np.allclose(found[name], expected, rtol=0, atol=1e-9), name
    assert (quick.craft.mass / started().craft.mass).ravel() == pytest.approx([1, 1.5, 1])


def test_a_short_training_flies_in_mujoco():
    words = ["task=track", "agent=bptt", "trajectory=smooth", "steps=300000", "agent.horizon=50"]
    metrics = quad_mj.train(*words, out="run", threads=1).metrics
    assert metrics["crashes"] == 0 and metrics["distance_m"] < 0.015


def test_the_noises_are_standard_normal_and_independent():
    env = differentiable(64)
    env.reset(0)
    noise = np.concatenate([*env._noises(200, 64).values()], axis=2).reshape(200 * 64, -1)
    assert np.cov(noise.T) == pytest.approx(np.eye(noise.shape[1]), abs=0.05)
    assert abs(noise.mean()) < 0.01 and (noise**4).mean() == pytest.approx(3, abs=0.15)
