import copy
import pickle

import gymnasium
import numpy as np
import pytest
from conftest import SILENT, quiet_conditions
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector as wrappers
from hypothesis import given
from hypothesis import strategies as st

import quad_mj
from quad_mj.control.policies.features import compress
from quad_mj.runs.run import Run
from quad_mj.tasks.fleet import fly
from quad_mj.tasks.rate.benchmark import BENCHMARK_SEED, PulseBenchmark
from quad_mj.tasks.rate.fleet import RateFleet
from quad_mj.tasks.track import missions
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import Mission
from quad_mj.tasks.track.paths import SampledPaths

IDS = ["quad_mj:QuadRate-v0", "quad_mj:QuadSpiral-v0"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("action", ["motors", "gains"])
@pytest.mark.parametrize("observation", ["default", "published"])
def test_gymnasium_checker_passes(env_id, action, observation):
    env = gymnasium.make(env_id, action=action, observation=observation)
    check_env(env.unwrapped, skip_render_check=True)


def benchmark_commands(airframe="racer"):
    return PulseBenchmark().commands(quiet_conditions(airframe).airframe)


def rollout(envs, seed, steps=30):
    actions = np.random.default_rng(0).uniform(-1, 1, (steps, *envs.action_space.shape))
    return np.array([envs.reset(seed=seed)[0], *(envs.step(action)[0] for action in actions)])


@pytest.mark.parametrize("env_id", IDS)
def test_a_seed_decides_everything_and_nothing_survives_a_reset(env_id):
    envs = gymnasium.make_vec(env_id, 64, world="robust", threads=1)
    first = rollout(envs, seed=0)
    assert not np.array_equal(first, rollout(envs, seed=1))
    assert np.array_equal(first, rollout(envs, seed=0))
    assert np.array_equal(
        first, rollout(gymnasium.make_vec(env_id, 64, world="robust", threads=2), 0)
    )


@pytest.mark.parametrize("env_id", IDS)
def test_reward_is_the_sum_of_its_named_weighted_terms(env_id):
    plain, doubled = (gymnasium.make_vec(env_id, 4, reward={"tracking": w}) for w in (1, 2))
    for envs in (plain, doubled):
        rollout(envs, seed=0, steps=150 if "Rate" in env_id else 5)
    _, reward, _, _, info = plain.step(np.zeros((4, 4)))
    assert reward == pytest.approx(sum(info[key] for key in info if key.startswith("reward/")))
    assert (info["reward/tracking"] < 0).all()
    assert doubled.step(np.zeros((4, 4)))[4]["reward/tracking"] == pytest.approx(
        2 * info["reward/tracking"]
    )


def test_published_rate_observation_and_reward_by_hand():
    weights = dict.fromkeys(
        ["tracking", "oscillation", "min_output", "oversaturation", "passive"], 1
    )
    env = gymnasium.make(
        IDS[0], observation="published", commands="pulse", reward=weights, imu=dict(SILENT)
    )
    env.reset(seed=0)
    for _ in range(512):
        observation, *_ = env.step(np.full(4, -0.2))
    fleet = env.unwrapped.batch.fleet
    setpoint, authority = fleet.setpoint[0].copy(), fleet.sim.airframe.authority
    assert observation[:3] == pytest.approx(compress(-setpoint * 6 / (authority * 0.03)))
    assert observation[3:] == pytest.approx(compress(-setpoint * 7 / (authority * 0.001)))

    info = env.step([1.4, -1, -1, -3])[4]  # throttles of 1.2, 0, 0 and −1, after 0.4
    assert info["reward/tracking"] == pytest.approx(-(setpoint**2).sum())
    assert info["reward/oscillation"] == pytest.approx(-0.6)
    assert info["reward/min_output"] == pytest.approx(0.75)
    assert (info["reward/oversaturation"], info["reward/passive"]) == (-1, -1)
    assert env.step([1, 1, 1, 1])[4]["reward/passive"] == -1
    assert env.step([1, 1, -1, -1])[4]["reward/passive"] == 0


def test_published_spiral_reward_by_hand():
    mission = Mission(missions.HOVER, yaw=0.5, offset=(0, 0, 1), attitude=(0.6, 0, 0))
    env = gymnasium.make(
        IDS[1], reward="paper", observation="published", draw_mission=lambda _: mission
    )
    env.reset(seed=0)
    info = env.step(np.zeros(4))[4]
    drift = 9.81 * np.sin(0.6) * 0.01  # m/s, after 10 ms
    lean = np.arctan((7 * drift + 14 * drift * 0.005) / 2)  # the target, at the least lift
    expected = -2 * (1 + (0.6 + lean) ** 2 + 0.5**2)
    assert info["reward/tracking"] == pytest.approx(expected, rel=0.002)
    assert (info["reward/safety"], info["reward/smoothness"]) == pytest.approx((-3, 0), abs=1e-9)


def test_a_time_out_is_truncation_and_hands_over_the_final_observation():
    envs, single = gymnasium.make_vec(IDS[0], 1), gymnasium.make(IDS[0])
    envs.reset(seed=0), single.reset(seed=0)
    for _ in range(900):
        observation, _, terminated, truncated, info = envs.step(np.zeros((1, 4)))
        last, *_ = single.step(np.zeros(4))
    assert (terminated[0], truncated[0]) == (False, True)
    assert np.array_equal(info["final_obs"][0], last)
    assert not np.array_equal(observation[0], last)


def test_staggered_episodes_end_evenly_spread():
    envs = gymnasium.make_vec(IDS[1], 4)
    envs.reset(seed=0), envs.fleet.stagger()
    assert envs.fleet.end.tolist() == [500, 375, 250, 125]


def test_a_craft_that_spins_away_is_cut_off_alone():
    envs, truncated = gymnasium.make_vec(IDS[0], 2), [False]
    envs.reset(seed=0)
    while not any(truncated):
        _, _, terminated, truncated, _ = envs.step([[0, 0, 0, 0], [-1, -1, 1, 1]])
    assert truncated.tolist() == [False, True] and not terminated.any()
    assert envs.fleet.tick[1] == 0 < envs.fleet.tick[0] < 100


def test_a_crash_terminates_only_its_own_env():
    envs = gymnasium.make_vec(IDS[1], 2, missions="recovery")
    envs.reset(seed=0)
    terminated, steps = [False], 0
    while not any(terminated):
        _, _, terminated, truncated, info = envs.step([[0, 0, 0, 0], [-1, -1, 1, 1]])
        steps += 1
    assert terminated.tolist() == [False, True] and not truncated.any()
    assert info["reward/crash"].tolist() == [0, -200]
    assert envs.fleet.tick.tolist() == [steps, 0]


@pytest.mark.parametrize("env_id", IDS)
def test_a_controller_flies_exactly_as_its_policy_did_in_the_env(env_id):
    task = "rate" if "Rate" in env_id else "spiral"
    policy = Run.find(f"{task}/ppo_penalty").controller().policy
    stepped, flown = (gymnasium.make_vec(env_id, 3) for _ in range(2))
    observation, _ = stepped.reset(seed=0)
    for _ in range(100):
        observation, *_ = stepped.step(policy(observation))
    flown.reset(seed=0)
    flown.fleet.end[:] = 101
    fly(flown.fleet, flown.controller(policy), [])
    assert flown.fleet.rate == pytest.approx(stepped.fleet.rate, abs=1e-5)


def test_benchmark_setpoints_are_as_specified():
    expected = np.random.default_rng(1).normal(0, 100, (64, 3))
    expected += 20 * np.sign(expected) * (np.abs(expected) < 20)
    pid, commands = quad_mj.load_controller("rate/pid"), benchmark_commands()
    fleet = RateFleet.on(commands, pid, quiet_conditions(), 1, spinning=False)
    flight = fly(fleet, pid, ["setpoint", "rotor_speed"])
    assert len(flight["setpoint"]) == 4608 and not flight["rotor_speed"][0].any()
    assert np.flatnonzero(flight["setpoint"][:, 0, 0]).tolist() == list(range(512, 2560))
    assert np.degrees(flight["setpoint"][512]) == pytest.approx(expected)


def test_another_airframe_scales_setpoints_and_time():
    racer, slow = benchmark_commands(), benchmark_commands("crazyflie")
    roll = 2 * 0.14899 * 0.0397 / np.sqrt(2) / 1.4e-5 * 0.15 / (633.81 * 0.03)
    assert (slow.setpoint[0, 1] / racer.setpoint[0, 1])[:3] == pytest.approx([min(roll, 2), 2, 2])
    assert slow.duration_ms == 5 * 4608
    cruiser = benchmark_commands("cruiser")
    assert (cruiser.setpoint[0, 1] / racer.setpoint[0, 1])[:3] == pytest.approx([0.2] * 3)


def test_no_training_seed_draws_the_benchmark():
    benchmark = benchmark_commands().setpoint[:, 1]
    envs = gymnasium.make_vec(IDS[0], 64, commands="pulse")
    envs.reset(seed=BENCHMARK_SEED)
    assert not np.isin(envs.fleet.knot_setpoint, benchmark).any()


def test_spiral_reference_stops_dead_and_the_push_comes_on_time():
    pid = Run.find("spiral/pid").controller()
    fleet = TrackFleet.on([missions.DISTURBED], pid, quiet_conditions("cruiser"))
    fleet.applied, names = fleet.sim.push, ["ref_pos", "ref_vel", "ref_acc", "applied"]
    pos, vel, acc, push = (x[:, 0] for x in fly(fleet, pid, names, 0.01).values())
    t = np.arange(2000) / 100
    circling = 0.5 * np.exp(1j * t) * np.array([t, 1 + 1j * t, 2j - t])
    for found, expected, climb in zip((pos, vel, acc), circling, (0.1 * t, 0.1, 0), strict=True):
        assert found[:2000, 0] + 1j * found[:2000, 1] == pytest.approx(expected, abs=1e-4)
        assert found[:2000, 2] == pytest.approx(climb, abs=1e-8)
    assert pos[2000:] == pytest.approx(np.tile([10 * np.cos(20), 10 * np.sin(20), 2], (1000, 1)))
    assert not vel[2000:].any() and not acc[2000:].any()
    assert np.flatnonzero(push[:, 0]).tolist() == list(range(500, 700))
    assert push[500] == pytest.approx([3, 0, 0, 0, 0, 0])


@given(
    st.lists(st.floats(-1, 1), min_size=5, max_size=5),
    st.floats(0, 3),
    st.floats(0, 3),
    st.integers(0, 400),
)
def test_a_polynomial_path_is_followed_exactly_until_it_stops(coefficients, start_s, stop_s, tick):
    curve, paths, found = (
        np.polynomial.Polynomial(coefficients),
        SampledPaths(1),
        np.ones((4, 4, 1)),
    )
    mission = Mission(lambda t: np.outer(curve(t), [1, 2, 3]), stop_s, 10, start_s=start_s)
    first = paths.sample(0, mission)
    paths.follow(np.array([0.01 * tick]), found)
    now = start_s + 0.01 * tick
    for order in range(3):
        slope, is_on = curve.deriv(order), order == 0 or now + 1e-9 < stop_s
        assert first[order, 1] == pytest.approx(2 * slope(min(start_s, stop_s)), abs=1e-6)
        assert found[order, 1, 0] == pytest.approx(2 * is_on * slope(min(now, stop_s)), abs=1e-6)


@pytest.mark.parametrize("action", ["motors", "gains"])
@pytest.mark.parametrize("env_id", IDS)
def test_a_restarted_craft_is_observed_afresh_and_the_others_are_left_alone(env_id, action):
    envs, first = gymnasium.make_vec(env_id, 3, action=action), []
    envs.reset(seed=0), envs.step(np.full(envs.action_space.shape, 0.5))
    envs.fleet.end[1] = 0
    observation, _, _, truncated, info = envs.step(np.full(envs.action_space.shape, 0.5))
    assert truncated.tolist() == [False, True, False]
    fresh, inputs = (
        envs.controller(lambda x: first.append(x) or 0 * envs.action_space.low),
        envs.fleet.inputs(),
    )
    fresh.reset(3), fresh(**inputs)
    assert observation[1] == pytest.approx(first[0][1], abs=1e-6)
    assert np.array_equal(observation[::2], info["final_obs"][::2])


@pytest.mark.parametrize("env_id", IDS)
def test_a_reset_mask_restarts_only_its_crafts(env_id):
    envs = gymnasium.make_vec(env_id, 3, autoreset_mode="Disabled")
    before = rollout(envs, seed=0, steps=5)[-1]
    after, _ = envs.reset(options={"reset_mask": np.array([False, True, False])})
    assert envs.fleet.tick.tolist() == [5, 0, 5]
    assert (after == before).all(axis=1).tolist() == [True, False, True]
    with pytest.raises(quad_mj.QuadError, match="boolean"):
        envs.reset(options={"reset_mask": [1]})


def test_next_step_autoreset_suits_gymnasiums_vector_wrappers():
    envs = gymnasium.make_vec(IDS[0], 2, autoreset_mode=gymnasium.vector.AutoresetMode.NEXT_STEP)
    wrapped = wrappers.NormalizeObservation(wrappers.FlattenObservation(envs))
    wrapped = wrappers.RecordEpisodeStatistics(wrapped)
    wrapped.reset(seed=0)
    envs.fleet.end[0] = 3
    steps = [wrapped.step(np.zeros((2, 4))) for _ in range(5)]
    assert [step[3][0] for step in steps] == [False, False, True, False, False]
    assert steps[2][4]["episode"]["l"][0] == 3 and "final_obs" not in steps[2][4]
    assert steps[3][1][0] == 0 != steps[3][1][1] and envs.fleet.tick.tolist() == [1, 5]


def test_final_info_is_laid_out_as_gymnasiums_own():
    envs = gymnasium.make_vec(IDS[0], 2)
    envs.reset(seed=0)
    envs.fleet.end[1] = 1
    info = envs.step(np.ones((2, 4)))[4]
    assert info["_final_info"].tolist() == info["final_info"]["_error"].tolist() == [False, True]
    assert info["final_info"]["error"][1] == info["error"][1] > 0


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_np_random_decides_the_episodes(make):
    def first(seed):
        env = make(IDS[1]).unwrapped
        env.np_random = np.random.default_rng(seed)
        return env.reset()[0]

    assert np.array_equal(first(5), first(5)) and not np.array_equal(first(5), first(6))


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_flies_on_exactly_as_its_original(env_id, make, clone):
    def flown(env):
        steps = [env.step(np.full(env.action_space.shape, 0.1))[:2] for _ in range(20)]
        return [np.append(*step).tolist() for step in steps], env.reset()[0].tolist()

    env = clone(make(env_id, world="robust"))
    rollout(env, seed=0, steps=7)
    twin = clone(env)
    assert flown(twin) == flown(env)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"num_envs": 10**9}, "between 1 and 65536"),
        ({"reward": {"safety": 1}}, "unknown key reward.safety.*oscillation"),
        ({"autoreset_mode": "later"}, "NextStep"),
        ({"airframe": "racr"}, "choose from .*racer"),
        ({"observaton": "published"}, "unknown key task.observaton"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(quad_mj.QuadError, match=cause):
        gymnasium.make_vec(IDS[0], **options)


def test_a_nan_action_is_refused():
    env = gymnasium.make(IDS[0]).unwrapped
    env.reset()
    with pytest.raises(quad_mj.QuadError, match="not finite"):
        env.step(np.full(4, np.nan))
