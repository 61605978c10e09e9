"""A tuner's candidates in the task's model, against MuJoCo."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import SILENT

import quad_mj
from quad_mj.control.classical.geometric import Geometric
from quad_mj.runs import config
from quad_mj.runs.settings import Settings
from quad_mj.sim import Conditions
from quad_mj.tasks import Search
from quad_mj.tasks.track import searches
from quad_mj.tasks.track.missions import Mission, Spiral
from quad_mj.tasks.trials import DIVERGED, Rehearsal
from quad_mj.training.tuning import Tuned, _can_rehearse

FLIGHTS, SCALES = 4, [1, 0.6, 0.8]
NOISES = ("gyro_noise_deg_s", "gust_m_s", "position_noise_m", "velocity_noise_m_s")


def a_second(rng):
    def weaken(craft):
        craft.wrench[..., 1] *= 0.9

    upsets = {"offset": tuple(rng.normal(0, 0.1, 3)), "push": (0.1, 0, 0), "push_s": (2.2, 2.4)}
    return Mission(Spiral(), start_s=2, end_s=3, change=weaken, change_s=2.5, **upsets)


def searched(words):
    settings = Settings(config.default(*words.split()))
    conditions = Conditions(settings.airframe.read(), settings.imu, settings.world)
    task = settings.task
    if "task=" in words:
        task = task.model_copy(update={"draw_mission": a_second})
    return task, conditions, settings.agent._search(task, conditions)


def both_costs(task, conditions, search, flights, seeds):
    rehearsal = Rehearsal(task)
    for seed in seeds:  # a later generation has other flights and gains, in the same machine code
        values = np.outer(np.roll(SCALES, seed), search.first_guess).repeat(flights, axis=0)
        yield [
            costs(search.controller(values), conditions, np.random.default_rng(seed), flights, 3, 1)
            for costs in (rehearsal.costs, task.costs)
        ]


@pytest.mark.parametrize(
    "words",
    [
        "agent=pid_tuned",
        "agent=linear airframe=nf1",
        "task=spiral agent=pid_tuned",
        "task=track agent=geometric",
        "task=track agent=indi airframe=crazyflie",
    ],
)
def test_without_noise_the_model_gives_each_candidate_mujocos_cost(words):
    task, conditions, search = searched(f"world=robust {words}")
    world = conditions.world.without((*NOISES, "attitude_noise_deg"))
    quiet = replace(conditions, imu=SILENT, world=world)
    assert _can_rehearse(task, quiet, search)
    for modelled, simulated in both_costs(task, quiet, search, FLIGHTS, seeds=(0, 1)):
        assert modelled.cost == pytest.approx(simulated.cost, rel=0.01)
        assert modelled.error == pytest.approx(simulated.error, rel=0.01)
        assert modelled.steps == simulated.steps
        assert np.ptp(simulated.cost) > 0.03 * simulated.cost.min()


def test_noise_costs_as_much_in_the_model():
    words = "task=track agent=indi airframe=five_inch world=robust world.position_noise_m=0.02"
    ((modelled, simulated),) = both_costs(*searched(words), 16, seeds=[0])
    assert modelled.cost == pytest.approx(simulated.cost, rel=0.05)


@pytest.mark.filterwarnings("error")
def test_a_tumble_that_the_model_cannot_integrate_counts_as_a_crash():
    task, conditions, search = searched("task=track agent=pid_tuned airframe=five_inch")
    tumble = Mission(end_s=1, rate=(900, 900, 900))
    task = task.model_copy(update={"draw_mission": lambda rng: tumble})
    guess, rng = search.controller(search.first_guess), np.random.default_rng(0)
    cost, error, _ = Rehearsal(task).costs(guess, conditions, rng, 1, 1, None)
    assert cost == pytest.approx([np.exp(10)]) and error == [DIVERGED]


@pytest.mark.parametrize(
    ("agent", "old", "new", "is_modelled"),
    [
        ("geometric", "9000 0.254 0", "9000 0.254 0.1", False),
        ("geometric", 'name="rotor1" pos', 'name="rotor1" euler="0.02 0 0" pos', False),
        ("geometric", 'name="imu"', 'name="imu" pos="0.02 0 0"', True),
        ("indi", 'name="imu"', 'name="imu" pos="0.02 0 0"', False),
        ("mpc", "", "", False),
    ],
)
def test_what_the_model_lacks_is_tuned_in_mujoco(agent, old, new, is_modelled):
    task, conditions, search = searched(f"task=track agent={agent}")
    assert old in conditions.mjcf
    edited = replace(conditions, mjcf=conditions.mjcf.replace(old, new))
    assert _can_rehearse(task, edited, search) == is_modelled


@pytest.mark.parametrize("member", ["start_episodes", "costs", "fleet", "pid_search", "benchmark"])
def test_a_users_code_is_tuned_in_mujoco_if_the_tuner_meets_it(member):
    ours, conditions, usual = searched("agent=pid_tuned")
    own = {"fleet": type("Fleet", (quad_mj.RateFleet,), {})}
    own["pid_search"] = lambda *_: replace(usual, controller=lambda x: usual.controller(x))
    members = {member: own.get(member, lambda *_: None), "__module__": __name__}
    task = type("Mine", (quad_mj.RateTask,), members)(**dict(ours))
    assert _can_rehearse(task, conditions, task.pid_search(conditions)) == (member == "benchmark")


def test_a_users_controller_in_our_search_is_tuned_in_mujoco():
    task, conditions, _ = searched("task=track agent=geometric")
    mine = type("Mine", (Geometric,), {"__module__": __name__})
    assert not _can_rehearse(task, conditions, searches.search(mine, task, conditions))


def test_the_tuner_finds_the_least_of_a_noisy_bowl():
    best = np.array([2.0, 0.5])

    class Bowl(quad_mj.RateTask):
        def pid_search(self, conditions):
            return Search(lambda values: values, np.ones(2))

        def costs(self, values, conditions, rng, *_):
            """Each generation's flights would like other gains, by about a fifth."""
            cost = 1 + np.square(np.log(values / best) - rng.normal(0, 0.2, 2)).sum(axis=1)
            return quad_mj.Costs(cost, cost, 1)

    task, conditions, _ = searched("agent=pid_tuned")
    tuner = Tuned(name="bowl", generations=400, population=8, flights=1)
    found = tuner.controller(Bowl(**dict(task)), conditions, None, 0, lambda *_: None)
    assert found == pytest.approx(best, rel=0.05)
