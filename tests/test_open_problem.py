"""What a researcher can change of the problem: memory, terms, episodes and crafts."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from conftest import TINY, make_conditions, new_run, quiet_conditions, simulator
from exported import C, Onnx
from test_resume import train, training_of
from windows import window_of

import quad_mj
from quad_mj import Crafts, Mission, QuadError
from quad_mj.agents.bptt import limit_outliers
from quad_mj.common.errors import Interrupted
from quad_mj.control.policies.learned import Frontend
from quad_mj.control.policies.path_policies import EndToEnd
from quad_mj.runs import config
from quad_mj.runs.settings import Settings
from quad_mj.saved import storage
from quad_mj.sim.airframe import sheet
from quad_mj.tasks.track.missions import HOVER
from quad_mj.training.monitor import Monitor

HERE = Path(__file__).parent
BPTT = ["task=track", "agent=bptt", "agent.envs=4", "agent.horizon=10", "steps=600"]
PPO = ["task=track", *TINY["ppo_penalty"], "agent.horizon=8", "agent.validations=0"]
TERMS = """
import numpy as np
from torch import nn
import quad_mj

def speeds(inputs): return inputs.rotor_speed[:, :2] - inputs.airframe.hover_speed
def mass(step): return step.craft.mass
def late(step): return step.tick >= 3
def not_boolean(step): return step.distance
def centred(inputs): return inputs.gyro - inputs.gyro.mean(axis=0)
def unknown(inputs): return inputs.lidar
def counting(inputs, calls=[]):
    calls.append(0)
    return inputs.gyro

class Lstm(nn.Module):
    def __init__(self, inputs, outputs, hidden, bias, memory):
        super().__init__()
        self.cell, self.last = nn.LSTMCell(inputs, memory // 2), nn.Linear(memory // 2, outputs)
    def forward(self, x, memory):
        hidden, kept = self.cell(x, memory.chunk(2, 1))
        return 0.01 * self.last(hidden), __import__("torch").cat([hidden, kept], 1)

class Stateful(nn.Linear):
    def __init__(self, inputs, outputs, hidden, bias):
        super().__init__(inputs, outputs)
        self.last = 0.0
    def forward(self, x):
        self.last = self.last / 2 + x.detach().mean()
        return super().forward(x)

class Spinning(quad_mj.TrackTask):
    def start_episodes(self, fleet, ids):
        super().start_episodes(fleet, ids)
        fleet.sim.rate[ids, 2] = 1.0

class SpinningRates(quad_mj.RateTask):
    def start_episodes(self, fleet, ids):
        super().start_episodes(fleet, ids)
        fleet.sim.rate[ids, 2] = 1.0

class SpinningSpiral(quad_mj.SpiralTask):
    def start_episodes(self, fleet, ids):
        super().start_episodes(fleet, ids)
        fleet.sim.rate[ids, 2] = 1.0

from quad_mj.tasks.rate.flight import FlightTask
class SpinningFlight(FlightTask):
    def start_episodes(self, fleet, ids):
        super().start_episodes(fleet, ids)
        fleet.sim.rate[ids, 2] = 1.0
"""


@pytest.fixture(autouse=True)
def with_own_code(in_an_empty_folder, monkeypatch):
    shutil.copytree(HERE / "lab", ".", dirs_exist_ok=True)
    Path("terms.py").write_text(TERMS)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in [name for name in sys.modules if name.startswith(("my_lab", "terms"))]:
        del sys.modules[name]


def trained(*words):
    """The run with its controller saved, but without the benchmark's flights."""

    run = new_run(Path("run"), *words)
    storage.save(training_of(run).finish(Monitor(run)), run.controller_file)
    run.write_result("done")
    return run


@pytest.mark.parametrize(
    "words",
    [
        [*BPTT, "agent.memory=6", "+observation_terms.speeds=terms:speeds"],
        [*PPO, "agent.memory=6", "agent.actor_network._target_=terms.Lstm"],
        [*PPO, "agent.memory=4", "agent.action=gains", "agent.start_gains=pid"],
    ],
    ids=["bptt with a term", "own cell", "held actions"],
)
def test_a_policy_with_memory_flies_alike_in_python_c_and_onnx(words, cli):
    run = trained(*words)
    for kind in ("c", "onnx"):
        cli("export", run.path, "--format", kind, "--out", kind, "--trust-code")
    python = quad_mj.load_controller(run.path, trust_code=True)
    fleet = run.settings.task.episodes(python, run.conditions, 0, 2)
    (c := C("c")).reset(2), (onnx := Onnx("onnx")).reset(2), python.reset(2)
    for _ in range(60):
        throttle = python(**(inputs := fleet.inputs()))
        for exported in (c, onnx):
            assert exported(**inputs) == pytest.approx(throttle, abs=2e-4)
        fleet.step(throttle)
    assert python.controller.state.memory.any()
    python.reset(2)
    assert not python.controller.state.memory.any()


@pytest.mark.parametrize("words", [[*BPTT, "agent.optimizer=soap"], PPO], ids=["bptt", "ppo"])
def test_a_run_with_memory_and_changing_crafts_resumes_to_the_same_bits(words):
    own = ["task._target_=my_lab.weak_rotor.WeakRotor", "+task.loss=0.3", "world=robust"]
    words = [*words, *own, "agent.memory=4", "steps=4096", "agent.envs=32"]
    whole, broken = new_run(Path("whole"), *words), new_run(Path("broken"), *words)
    calls = iter(range(999))
    with pytest.raises(Interrupted):
        train(broken, lambda: next(calls) > 5)
    assert train(broken) == train(whole)


def test_ppo_replays_its_rollout_from_the_memory_that_it_flew_with():
    words = [*PPO, "agent.memory=4", "+terminations.late=terms:late", "agent.initial_std=0.1"]
    learner = training_of(new_run(Path("run"), *words)).learner
    with torch.no_grad():
        learner.actor_optimizer.vector.normal_(0, 0.2)
    learner.rollout()
    batch = learner.rollout()
    assert batch.memory[:32].any() and not batch.goes_on.all()
    rows = torch.as_tensor(learner.shuffled()[:256])
    batch = batch._make(column[rows] for column in batch)
    assert torch.allclose(learner.actor.unrolled(batch, 8).mean, batch.mean, atol=1e-5)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("agent=sac agent.memory=8", "cannot train memory=8: use agent=bptt"),
        ("agent=ddpg_pid agent.memory=8", "cannot train memory=8"),
        ("agent=rl_games agent.memory=8", "cannot train memory=8"),
        ("agent.memory=8 agent.minibatch=8", "a multiple of horizon"),
        ("task=track agent=bptt +critic_terms.m=terms:mass", "has no critic"),
        ("+observation_terms.x=terms:centred", "own inputs alone"),
        ("+observation_terms.x=terms:counting", "changes `defaults"),
        ("+observation_terms.x=terms:unknown", "there is no input lidar"),
        ("task=track +terminations.x=terms:not_boolean", "must return booleans"),
        ("agent.actor_network._target_=terms.Stateful", "changes `last`"),
        ("--config-dir conf task=gates agent=bptt", "has its own follow()"),
    ],
)
def test_what_cannot_work_is_named(words, cause, refused):
    assert cause in refused("train", *words.split(), "threads=1")


def test_a_run_with_a_term_is_not_flown_untrusted():
    run = trained(*PPO, "+observation_terms.speeds=terms:speeds")

    for load in (quad_mj.load_controller, lambda path: storage.load(path / "controller.json")):
        with pytest.raises(QuadError, match="terms:speeds"):
            load(run.path)


@pytest.mark.parametrize("agent", ["ppo_penalty", "sac", "ddpg_pid", "rl_games"])
def test_only_the_critic_sees_a_critic_term(agent):
    small = TINY.get(agent, ["steps=2048", "agent.envs=32", "agent.config.minibatch_size=128"])
    words = [f"agent={agent}", *small, "agent.action=motors", "agent.validations=0"]
    run = new_run(Path("run"), *words, "world.mass=0.2", "+critic_terms.mass=terms:mass")
    learner = training_of(run).learner
    assert (learner.features, learner.critic_features) == (32, 33)
    assert learner.observation[:, -1] == pytest.approx(learner.env.fleet.craft.mass[:, 0])
    assert train(run)["width"] == 8


def test_a_termination_ends_an_episode_and_costs_a_crash():
    env = gymnasium.make("QuadTrack-v0", terminations={"late": lambda step: step.tick >= 3})
    env.reset(seed=0)
    steps = [env.step(np.zeros(4)) for _ in range(3)]
    assert [step[2] for step in steps] == [False, False, True]
    assert [step[4]["reward/crash"] for step in steps] == [0, 0, -150]


def test_a_termination_ends_the_models_episodes_too():
    learner = training_of(new_run(Path("run"), *BPTT, "+terminations.late=terms:late")).learner
    window_of(model := learner.flown, np.zeros((10, 4, 4)))
    assert model.has_ended.all() and model.counters["steps"] == 3 * 4


def test_a_policy_from_elsewhere_is_reset():
    class Policy:
        def reset(self, count):
            self.count = count

        def __call__(self, observation):
            return np.zeros((self.count, 4))

    controller = gymnasium.make("QuadRate-v0").unwrapped.controller(policy := Policy())
    controller.reset(3)
    assert policy.count == 3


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


def test_a_diverged_craft_adds_nothing_to_a_gradient():
    by_state = np.array([[3.0, 4], [0, 5], [5, 0], [0, 500], [np.nan, 1], [np.inf, 1], [0, 0]])
    limit_outliers(*np.split(by_state.T, 2))
    assert by_state.tolist() == [[3, 4], [0, 5], [5, 0], [0, 50], [0, 0], [0, 0], [0, 0]]


def test_bptt_learns_on_a_small_craft_with_one_thread_and_its_curve_shows_it():
    Path("small.yaml").write_text(
        "{mass_kg: 0.04, arm_m: 0.04, max_thrust_n: 0.4, max_torque_n_m: 0.008, max_rpm: 30000, "
        "motor_lag_s: 0.05, ideal: true}"
    )
    Path("small.xml").write_text(sheet.convert(Path("small.yaml"))[0])
    torch.set_num_threads(2)
    words = ["task=track", "agent=bptt", "world=robust", "airframe.mjcf=small.xml", "agent.envs=16"]
    curve = trained(*words, "steps=150000").curve
    assert torch.get_num_threads() == 1
    assert curve["error"][-10:].mean() < curve["error"][:5].mean() / 2
    assert curve["reward"][-10:].mean() > curve["reward"][:5].mean()


def test_gates_are_passed_in_turn_and_a_miss_ends_the_episode():
    env = gymnasium.make_vec("QuadTrack-v0", 2, task="gates", config_dir="conf")
    env.reset(seed=0)
    from my_lab.gates import GATES, NORMALS

    fleet = env.fleet
    aside = np.cross(NORMALS[fleet.gate], [[0, 0, 0], [0, 0, 1]])
    fleet.sim.pos[:] = GATES[fleet.gate] - 0.01 * NORMALS[fleet.gate] + aside
    fleet.sim.vel[:] = 50 * NORMALS[fleet.gate]
    assert env.step(np.zeros((2, 4)))[2].tolist() == [False, True] and fleet.passed[0] == 1


def test_bptt_refuses_an_architecture_that_keeps_plain_state():
    class Counting(EndToEnd):
        calls = 0

        def update(self, inputs):
            self.calls += 1

    settings, conditions = Settings(config.default("task=track")), make_conditions("cruiser")
    ours = settings.frontend("motors", conditions.airframe, None).architecture
    frontend = Frontend(ours.airframe, Counting(ours.airframe, 1, ours.path))
    with pytest.raises(QuadError, match="calls"):
        settings.task.differentiable(conditions, frontend, settings.reward, 2)


def test_an_edit_to_an_envs_architecture_reaches_its_restarts_and_its_controller():
    env = gymnasium.make_vec("QuadRate-v0", 2)
    before = env.reset(seed=0)[0]
    env.architecture.sensitivity = 0.5 * env.architecture.sensitivity
    assert not np.array_equal(env.reset(seed=0)[0], before)
    assert env.controller(None).architecture.sensitivity == pytest.approx([0.5] * 3)
