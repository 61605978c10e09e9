"""What the two studies state stays as stated, and their recipes reach their published rows."""

import numpy as np
import pytest
from conftest import new_run

from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import Settings
from quad_mj.tasks.published import RATE, SPIRAL
from quad_mj.tasks.track.missions import DRAWS
from quad_mj.training import job
from quad_mj.training.monitor import Monitor

SHIPPED = {"paper_ppo": "rate", "paper_sac": "rate", "paper_ddpg": "spiral"}
STATED = {
    "paper_ppo": {
        "loss": "penalty",
        "optimizer": "sgd",
        "horizon": 2048,
        "epochs": 5,
        "minibatch": 32,
        "gamma": 0.99,
        "beta_factor": 0.95,
        "gain_penalty": 0,
    },
    "paper_sac": {"batch": 32, "gamma": 0.99, "buffer": 50_000, "tau": 0.005, "n_step": 1},
    "paper_ddpg": {
        "action": "gains",
        "actor_lr": 0.001,
        "critic_lr": 0.002,
        "anneal": False,
        "gamma": 0.99,
        "buffer": 1_000_000,
        "batch": 64,
        "tau": 0.005,
        "n_step": 1,
    },
}


@pytest.fixture(params=["recipe", "shipped"])
def settings_of(request):
    if request.param == "recipe":
        return lambda name: Settings(config.default(f"experiment={name}"))
    return lambda name: Run.find(f"{SHIPPED[name]}/{name}").settings


def env_of(*words):
    run = new_run(None, *words)
    return job.make_env(run, Monitor(run))


def weighted(settings):
    return {term: weight for term, weight in settings.reward.weights.items() if weight}


@pytest.mark.parametrize("name", STATED)
def test_the_learner_has_the_stated_values(settings_of, name):
    settings = settings_of(name)
    assert {key: getattr(settings.agent, key) for key in STATED[name]} == STATED[name]
    assert settings.task.observation == "published"


@pytest.mark.parametrize("name", ["paper_ppo", "paper_sac"])
def test_the_rate_study_has_its_steps_layers_and_reward(settings_of, name):
    settings, terms = settings_of(name), "tracking oscillation min_output oversaturation passive"
    assert (settings.steps, settings.agent.action) == (10**7, "motors")
    assert len(settings.agent.actor) == len(settings.agent.critic) == 2
    assert settings.agent.actor_updates(10**7) == pytest.approx(10**7 * 5 / 32, rel=0.01)
    assert weighted(settings).keys() == set(terms.split())


def test_the_spiral_study_has_its_episodes_and_reward(settings_of):
    settings = settings_of("paper_ddpg")
    weights, rng = weighted(settings), np.random.default_rng(0)
    assert [weights.pop(term) for term in ("tracking", "smoothness", "safety")] == [2, 0.5, 3]
    assert weights.keys() == {"velocity", "body_rate"}
    assert settings.agent.noise > 0 and settings.agent.noise_theta < 1  # Ornstein-Uhlenbeck
    for mission in (DRAWS[settings.task.missions](rng) for _ in range(50)):
        assert settings.steps * settings.task.scheduling_s / mission.end_s == pytest.approx(500)
        assert np.degrees([mission.yaw, mission.angle_limit]) == pytest.approx([30, 30])
        assert 0 < np.abs(mission.attitude).max() < mission.angle_limit
        assert not mission.path(np.arange(6.0)).any()


def test_actions_span_the_stated_bounds_linearly_from_the_poor_cascade():
    scheduling = env_of("experiment=paper_ddpg", "agent.envs=4").architecture
    scheduling.decide(np.outer([-1, 0, 0.5, 1], np.ones(15)))
    low, start, halfway, high = scheduling.gains
    assert low == pytest.approx([0.5, 0.001, 0.1] * 3 + [0.1, 0.01] * 3)
    assert high == pytest.approx([20, 0.5, 10] * 3 + [10, 5] * 3)
    assert start == pytest.approx(Run.find("spiral/paper_pid").controller().gains)
    assert halfway == pytest.approx((start + high) / 2)


def test_the_rate_policy_sees_only_the_error_and_its_change_through_the_knees():
    words = "task.knees.error_deg_s=10", "task.knees.change_deg_s=2"
    seen = []
    controller = env_of("experiment=paper_ppo", *words).controller(
        lambda observation: seen.append(observation) or np.array([[0.0, -1, 1, 0]])
    )
    controller.reset(1)
    for gyro in ([5, 0, 0], [7, 0, -4]):
        throttle = controller(gyro=np.radians([gyro]), setpoint=np.radians([[0, 30, 0]]))
    assert np.sinh(seen[1][0]) == pytest.approx([0.7, -3, -0.4, 1, 0, -2])
    assert throttle[0] == pytest.approx([0.489, 0, 1, 0.489], abs=1e-3)


def test_the_spiral_policy_sees_the_same_fifteen_values_through_the_knees():
    knees = "task.knees={position_m:1,velocity_m_s:2,attitude_rad:3,rate_rad_s:4}"
    plain, bent = (first_step(words)[0] for words in ("task.knees=null", knees))
    assert np.sinh(bent) * np.repeat([1, 2, 3, 4, 4], 3) == pytest.approx(plain, rel=1e-4)


def test_smoothness_per_step_is_that_per_second_times_the_period_squared():
    steps = (first_step(f"task.smoothness_per_step={x}") for x in (False, True))
    per_second, per_step = (info["reward/smoothness"] for *_, info in steps)
    assert per_step == pytest.approx(per_second * 0.1**2) and per_step.all()


def first_step(*words):
    env = env_of("experiment=paper_ddpg", "agent.envs=2", "task.scheduling_s=0.1", *words)
    env.reset(seed=0)
    return env.step(np.zeros((2, 15)))


def missed(metrics, row):
    return {key: metrics[key] for key in row if not metrics[key] <= row[key]}


def test_shipped_ppo_meets_the_published_step_metrics():
    metrics, row = Run.find("rate/paper_ppo").metrics, RATE.rows["ppo_penalty"]
    keys = ("rise_ms", "settling_ms", "overshoot_pct", "steady_state_pct")
    assert not missed(
        metrics, {key: row[key] for key in keys} | {"throttle": 0.5, "mae_deg_s": 1.5}
    )


def test_shipped_sac_meets_the_published_row():
    metrics, row = Run.find("rate/paper_sac").metrics, RATE.rows["sac"]
    keys = ("rise_ms", "settling_ms", "overshoot_pct", "steady_state_pct", "mae_deg_s")
    assert not missed(metrics, {key: row[key] for key in keys})


def test_the_fixed_cascade_is_about_as_poor_as_published():
    metrics, row = Run.find("spiral/paper_pid").metrics, SPIRAL.rows["pid"]
    assert {key: metrics[key] for key in row} == pytest.approx(row, rel=0.15)


def test_shipped_ddpg_meets_the_published_row_and_beats_its_start():
    metrics, start = (Run.find(f"spiral/{name}").metrics for name in ("paper_ddpg", "paper_pid"))
    row = SPIRAL.rows["ddpg_pid"] | {"rmse_m": 0.3}
    assert not missed(metrics, row | {"hover_error_m": 0.2, "benchmark_crashes": 0})
    assert all(metrics[key] < start[key] for key in row)
    assert metrics["hover_thrust_n"] == pytest.approx(13.83, abs=0.01)
