"""A researcher's own starts, tasks and crafts."""

from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import TINY, make_conditions, new_run, quiet_conditions, simulator
from short_runs import BPTT, PPO
from test_resume import train

import quad_mj
from quad_mj import Crafts, Mission, QuadError
from quad_mj.runs import config
from quad_mj.runs.settings import Settings
from quad_mj.tasks.track.missions import HOVER


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("Spinning", PPO),
        ("Spinning", BPTT),
        ("Spinning", ["task=track", "agent=sac", *TINY["sac"], "agent.validations=0"]),
        ("Spinning", ["task=track", "agent=geometric"]),
        ("SpinningRates", ["agent=pid_tuned"]),
        ("SpinningSpiral", ["task=spiral", "agent=pid_tuned"]),
        ("SpinningFlight", ["agent=betaflight_tuned", "agent.updates=3", "agent.envs=4"]),
    ],
)
def test_a_tasks_own_episodes_reach_every_learner_and_tuner(kind, words):
    def outcome(folder, *more):
        run = new_run(Path(folder), *words, *more)
        if (settings := run.settings).learns:
            return train(run)
        few = {"generations": 1, "population": 4, "flights": 2}
        agent, rows = settings.agent.model_copy(update=few), []
        agent.controller(settings.task, run.conditions, None, 0, lambda row, _: rows.append(row))
        return [row["error"] for row in rows]

    assert outcome("own", f"task._target_=terms.{kind}") != outcome("ours")


def test_every_candidate_meets_the_same_episodes():
    conditions, task = (
        make_conditions("cruiser", world="robust"),
        Settings(config.default("task=track")).task,
    )
    fleet = task.episodes(
        quad_mj.load_controller("track/geometric"), conditions, 5, 3, candidates=2
    )
    for _ in range(50):
        fleet.step(np.full((6, 4), 0.6))
    for values in (fleet.pos, fleet.ref_pos, fleet.craft.rows):
        assert np.array_equal(values[:3], values[3:]) and len(np.unique(values, axis=0)) == 3


def test_a_start_may_be_in_mid_tumble():
    start = {
        "offset": (1, 0, 0),
        "velocity": (0, 2, 0),
        "attitude": (np.pi, 0, 0),
        "rate": (0, 0, 3),
    }
    mission = Mission(HOVER, end_s=1, rotor_speed=(0, 0.1, 0.2, 0.3), **start)
    env = gymnasium.make_vec("QuadTrack-v0", 1, draw_mission=lambda rng: mission, max_tilt_deg=180)
    env.reset(seed=0)
    fleet = env.fleet
    found = np.hstack([fleet.pos, fleet.vel, abs(fleet.quat), fleet.rate, fleet.rotor_speed])
    assert found[0] == pytest.approx([1, 0, 0, 0, 2, 0, 0, 1, 0, 0, 0, 0, 3, 0, 0.1, 0.2, 0.3])
    assert not any(env.step(np.zeros((1, 4)))[2][0] for _ in range(20))


@pytest.mark.parametrize("name", ["racer", "crazyflie", "nf1"])
def test_another_craft_in_the_batch_flies_as_it_does_alone(name):
    def flown(sim):
        for throttle in np.random.default_rng(0).uniform(0.3, 0.8, (5, 4)).repeat(20, axis=0):
            sim.step(throttle)
        return np.hstack([sim.pos, sim.vel, sim.quat, sim.rate])[-1]

    batch, alone = simulator(quiet_conditions("cruiser"), 2), simulator(quiet_conditions(name))
    batch.reset(np.arange(2), 0.0, Crafts.of([batch.airframe, alone.airframe]))
    assert flown(batch) == pytest.approx(flown(alone), rel=1e-4, abs=1e-6)


def test_a_payload_drops_in_mid_flight():
    def drop(craft):
        craft.mass /= 2

    conditions = quiet_conditions("cruiser")
    mission = Mission(HOVER, change=drop, change_s=0.1)
    fleet = quad_mj.TrackFleet.on([mission], quad_mj.load_controller("track/bptt"), conditions)
    for _ in range(20):
        fleet.step(np.full((1, 4), conditions.airframe.hover_throttle))
    assert fleet.vel[0] == pytest.approx([0, 0, 0.981], abs=1e-6)
    with pytest.raises(ValueError, match="read-only"):
        fleet.craft.mass[0] = 1
    with pytest.raises(QuadError, match="mass, lags and speed_curve must be above 0"):
        fleet.start([replace(mission, mass_factor=0)], np.arange(1))


def test_gates_are_passed_in_turn_and_a_miss_ends_the_episode(in_the_lab):
    env = gymnasium.make_vec("QuadTrack-v0", 2, task="gates", config_dir="conf")
    env.reset(seed=0)
    from my_lab.gates import GATES, NORMALS

    fleet = env.fleet
    aside = np.cross(NORMALS[fleet.gate], [[0, 0, 0], [0, 0, 1]])
    fleet.sim.pos[:] = GATES[fleet.gate] - 0.01 * NORMALS[fleet.gate] + aside
    fleet.sim.vel[:] = 50 * NORMALS[fleet.gate]
    assert env.step(np.zeros((2, 4)))[2].tolist() == [False, True] and fleet.passed[0] == 1
