"""Training as users meet it: refusals, their own code, and other libraries."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import TINY, new_run
from exported import Onnx
from test_resume import train
from torch import nn
from toy_envs import Counter

import quad_mj
from quad_mj.agents.learner import Learner, LearnerSettings
from quad_mj.agents.ppo import Ppo
from quad_mj.common import files
from quad_mj.common.errors import Interrupted, QuadError
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.training import job
from quad_mj.training.learning import Training
from quad_mj.training.monitor import Monitor

MANUAL = (Path(__file__).parents[1] / "docs/learners.md").read_text()
PPO = TINY["ppo_penalty"]


def snippet(containing):
    return next(
        code for code in re.findall(r"```\w+\n(.*?)```", MANUAL, re.S) if containing in code
    )


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("agent=ddpg_pid agent.envs=512", "0 updates, .* lower agent.envs=512"),
        ("agent=ddpg_pid agent.envs=512 task=spiral", "lower agent.critic_warmup=3000"),
        ("agent=ddpg_pid agent.envs=380", "66 updates, and it needs at least 157"),
        ("agent=sac steps=1500", "0 updates, .* raise steps, .* lower agent.warmup=2000"),
        ("agent=sac steps=2100", "2 updates, and it needs at least 50"),
        ("agent=sac agent.updates=0.001", "raise agent.updates"),
        ("steps=1 agent.minibatch=2048", "4 updates, .* lower agent.minibatch"),
        ("agent=rl_games steps=1 agent.config.mini_epochs=1", "4 updates"),
    ],
)
def test_a_run_whose_actor_would_hardly_learn_is_refused_before_it_starts(refused, words, advice):
    assert re.search(advice, refused("train", *words.split()))
    assert not list(Path().iterdir())


LEARNERS = ["ppo_penalty", "ppo_clip", "sac", "ddpg_pid", "rl_games"]
RECIPES = [f"task={task} agent={agent}" for task in ("rate", "spiral") for agent in LEARNERS]
RECIPES += [f"experiment={path.stem}" for path in files.CONF.glob("experiment/paper_*.yaml")]


@pytest.mark.parametrize("words", [*RECIPES, "steps=1", "steps=100000"])
def test_every_recipe_trains_its_actor(words):
    settings = config.to_settings(config.compose(words.split()), threads=1)
    assert settings.agent.check(settings.steps) is None


class Net(nn.Linear):
    """Sound, unless it is given a fault."""

    def __init__(self, inputs, outputs, hidden, bias, fault=None):
        super().__init__(inputs, outputs + (fault == "shape"), bias)
        self.fault = fault

    def forward(self, x):
        y = super().forward(x)
        if self.fault == "raises" or (self.fault == "raises_later" and len(x) > 100):
            raise ZeroDivisionError("oops")
        if self.fault == "nan_now" or (self.fault == "nan_later" and len(x) > 100):
            return y * np.nan
        return y.sort(0).values if self.fault == "mixes_rows" else y


@pytest.mark.parametrize(
    ("node", "fault", "cause"),
    [
        ("actor", "shape", r"maps \(7, 8\) to \(7, 2\), not to \(7, 1\)"),
        ("critic", "shape", r"not to \(7, 1\)"),
        ("actor", "nan_now", "not finite"),
        ("actor", "nan_later", "not finite"),
        ("critic", "nan_later", "diverged|not finite"),
        ("actor", "raises", r"ZeroDivisionError: oops \(test_learning.py, line"),
        ("critic", "raises_later", r"ZeroDivisionError: oops \(test_learning.py, line"),
        ("actor", "mixes_rows", "cannot be saved"),
    ],
)
def test_a_mistake_in_a_users_network_names_it(refused, node, fault, cause):
    key = f"agent.{node}_network"
    error = refused("train", *PPO, f"{key}._target_=test_learning.Net", f"+{key}.fault={fault}")
    assert "test_learning.Net" in error and re.search(cause, error)
    assert "later" in fault or not list(Path().rglob("checkpoint.npz"))


class Unreduced(Ppo):
    def critic_loss(self, value, target):
        return (value - target) ** 2


def test_a_mistake_in_a_users_loss_names_it(refused):
    error = refused("train", *PPO, "agent._target_=test_learning.Unreduced")
    assert "test_learning.Unreduced" in error and "scalar" in error


def broken_reward(step):
    raise ValueError("oops")


def test_a_sound_network_is_not_blamed_for_a_reward(refused):
    term = ["+reward_terms.mine=test_learning:broken_reward", "+reward.mine=1"]
    error = refused("train", *PPO, "agent.actor_network._target_=test_learning.Net", *term)
    assert "broken_reward" in error and "Net" not in error


class Imitation(LearnerSettings):
    fault: str = ""

    def learner(self, env, steps, seed, device, threads):
        return ImitationLearner(env, seed, self.fault)


class ImitationLearner(Learner):
    """Uses torch's own optimiser and generator, as most learners would."""

    def __init__(self, env, seed, fault):
        super().__init__(env, seed)
        self.fault, self.actor = fault, nn.Linear(self.width, 1 + (fault == "outputs"))
        self.optimizer = torch.optim.Adam(self.actor.parameters(), 0 if fault == "idle" else 0.01)

    def iterate(self):
        rows = self.tensor(self.observation).view(-1, self.width)
        action = self.actor(rows)
        self.optimizer.zero_grad()
        (action - torch.randn_like(action)).square().mean().backward()
        self.optimizer.step()
        self.observation = self.env.step(action.detach().view(-1, 4).numpy())[0]
        self.steps += self.env.num_envs * (self.fault != "stuck")

    def policy(self):
        return self.actor.forward if self.fault == "function" else self.actor

    def statistics(self):
        faulty = {"nan": {"loss": np.nan}, "taken": {"reward": 1}}
        return faulty.get(self.fault, {"late": 1.0} if self.steps > 4 else {})

    def state_dict(self):
        own = {"actor": self.actor.state_dict(), "optimizer": self.optimizer.state_dict()}
        return super().state_dict() | own | ({"net": self.actor} if self.fault == "state" else {})

    def load_state_dict(self, state):
        super().load_state_dict(state)
        self.actor.load_state_dict(state["actor"])
        self.optimizer.load_state_dict(state["optimizer"])


def imitation(folder, fault="", validations=0):
    Path("conf/agent").mkdir(parents=True, exist_ok=True)
    node = f"_target_: test_learning.Imitation, name: mine, envs: 2, validations: {validations}"
    Path("conf/agent/mine.yaml").write_text(f"{{{node}, fault: '{fault}'}}")
    return new_run(Path(folder), "agent=mine", "steps=20", *config.search_path("conf"))


def test_a_users_learner_resumes_exactly_and_may_log_a_value_late():
    whole, broken, calls = imitation("whole"), imitation("broken"), iter(range(99))
    with pytest.raises(Interrupted):
        train(broken, lambda: next(calls) >= 4)
    assert train(broken) == train(whole)
    assert np.array_equal(broken.curve["late"], [np.nan] * 2 + [1] * 8, equal_nan=True)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("outputs", "2 outputs, and needs 1"),
        ("function", "must return a torch.nn.Module"),
        ("stuck", "add those env steps"),
        ("nan", "loss is nan at step 2"),
        ("taken", "cannot use the name reward"),
        ("state", "cannot hold learner/net, a Linear"),
        ("idle", "still untrained after 20 steps"),
    ],
)
def test_a_mistake_in_a_users_learner_names_it(fault, cause, few_flights):
    run = imitation("run", fault, validations=2)
    with pytest.raises(QuadError, match=f"test_learning.Imitation: .*{cause}"):
        job.finish(run)
    assert run.result["status"] == "failed"


def test_the_policy_that_validated_best_is_kept_across_a_stop():
    run, costs, seen = imitation("run", validations=5), iter([3, 1, np.nan, 2, 4]), []

    def finish(stopping):
        def cost(controller):
            seen.append(controller.policy.to_dict())
            return next(costs)

        training = Training(run, job.make_env(run, Monitor(run)), cost)
        return training.finish(Monitor(run, stopping=stopping)).policy.to_dict()

    with pytest.raises(Interrupted):
        finish(lambda: len(seen) == 3)
    assert finish(lambda: False) == seen[1] != seen[4]


@pytest.mark.parametrize("containing", ["layer_norm=true", "entropy_bonus=0.02"])
def test_the_manuals_commands_change_what_is_learned(containing, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my_loss.py").write_text(snippet("my_loss.py"))
    words = [*PPO, "agent.validations=0", "hydra/recipe=general"]
    changed = new_run(Path("changed"), *words, *shlex.split(snippet(containing))[2:])
    assert train(changed) != train(new_run(Path("plain"), *words))


def test_rl_games_trains_reports_and_exports(cli, hurried):
    words = shlex.split(snippet("agent=rl_games"))[1:]
    words += ["steps=8192", "agent.validations=1", "agent.config.normalize_input=true"]
    cli(*words, "threads=1", "hydra.run.dir=run")
    assert Run(Path("run")).result["env_steps"] == 8192
    assert "rl_games" in cli("report", "run")
    cli("export", "run", "--format", "onnx", "--out", "onnx")
    inputs = {"gyro": np.array([[0.1, 0, -0.2]]), "setpoint": np.array([[1.0, -0.5, 0]])}
    (exported := Onnx("onnx")).reset(1), (trained := quad_mj.load_controller("run")).reset(1)
    np.testing.assert_allclose(exported(**inputs), trained(**inputs), atol=1e-4)


def test_stable_baselines_is_told_time_outs_from_crashes():
    pytest.importorskip("stable_baselines3")
    from quad_mj.agents.stable_baselines import Sb3VecEnv

    env = Sb3VecEnv(Counter())
    env.reset()
    assert env.step(None)[3] == [{}, {}]
    observation, _, done, infos = env.step(None)
    assert observation.tolist() == [[0], [0]] and done.all()
    assert infos == [{"terminal_observation": 2, "TimeLimit.truncated": x} for x in (True, False)]


def test_the_manuals_stable_baselines_policy_learns_to_track():
    pytest.importorskip("stable_baselines3")
    exec(snippet("Sb3VecEnv"), names := {})
    idle = names["env"].controller(lambda observation: np.zeros((len(observation), 4)))
    assert names["metrics"]["mae_deg_s"] < quad_mj.evaluate(idle).metrics["mae_deg_s"] / 5
