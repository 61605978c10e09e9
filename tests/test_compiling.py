import logging
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from conftest import TINY, new_run
from test_learners import OFF, learner_for, settings_for, trained, weights
from test_resume import train
from torch import nn
from toy_envs import Echo

from quad_mj.agents.ddpg import Ddpg
from quad_mj.agents.ppo import Ppo
from quad_mj.agents.updates import quick_products
from quad_mj.common.errors import Interrupted

needs_a_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="no C++ compiler")


class Gated(nn.Module):
    """A user's network, with a constant, a frozen layer, and a parameter that it never uses."""

    def __init__(self, inputs, outputs, hidden, bias):
        super().__init__()
        self.first, self.last = nn.Linear(inputs, 2 * hidden[0]), nn.Linear(hidden[0], outputs)
        self.first.bias.requires_grad_(False)
        self.scale, self.unused = torch.linspace(1, 2, inputs), nn.Parameter(torch.ones(2))

    def forward(self, x):
        value, gate = self.first(x * self.scale).chunk(2, 1)
        return self.last(value * gate.sigmoid())


class Huber(Ppo):
    def critic_loss(self, value, target):
        return nn.functional.huber_loss(value, target, delta=0.1)


class Branching(Ddpg):
    def critic_loss(self, value, target):
        loss = super().critic_loss(value, target)
        return loss if loss < 1 else loss.sqrt()


SCALE = {"of the loss": 1.0}


class Scaled(Ddpg):
    def critic_loss(self, value, target):
        return SCALE["of the loss"] * super().critic_loss(value, target)


class Decaying(Scaled):
    def critic_loss(self, value, target):
        SCALE["of the loss"] *= 0.9999
        return super().critic_loss(value, target)


class Noisy(Ddpg):
    def critic_loss(self, value, target):
        return super().critic_loss(value, target + random.gauss(0, 1))


THEIRS = {"_target_": "test_compiling:Huber", "actor_network": {"_target_": "test_compiling:Gated"}}


@needs_a_compiler
@pytest.mark.parametrize(
    ("agent", "options"),
    [("ppo_penalty", THEIRS | {"minibatch": 32}), ("sac", OFF), ("ddpg_pid", OFF)],
)
def test_compiled_learners_agree_with_plain_ones_and_resume_exactly(agent, options, tmp_path):
    plain = trained(agent, options | {"compile": False}, 7)
    whole = trained(agent, options | {"compile": True}, 7)
    assert whole.compiled and not plain.compiled
    torch.testing.assert_close(weights(whole), weights(plain), atol=2e-5, rtol=0)
    assert whole.statistics() == pytest.approx(plain.statistics(), rel=1e-3)
    broken = trained(agent, options | {"compile": True}, 7, tmp_path / "state")
    assert broken.compiled and weights(broken).equal(weights(whole))


@needs_a_compiler
def test_two_threads_give_the_weights_of_one():
    def learned(threads):
        settings = settings_for("sac", **OFF, envs=4, actor_bias=True, compile=True)
        learner = settings.learner(Echo(), 1000, 0, "cpu", threads)
        for _ in range(30):
            learner.iterate()
        assert bool(learner._updates._second_thread) == (threads == 2)
        assert not any(each.is_random for each in learner._updates._compiled)
        return weights(learner)

    assert learned(2).equal(learned(1))


def test_quick_products_lose_no_precision_and_end_with_their_block():
    a, b = torch.randn(2, 256, 256, dtype=torch.float64)
    with quick_products("cpu"):
        torch.testing.assert_close((a.float() @ b.float()).double(), a @ b, atol=2e-4, rtol=0)
    assert torch.get_float32_matmul_precision() == "highest"
    with quick_products("cuda"):
        assert torch.get_float32_matmul_precision() == "highest"


def test_auto_does_not_compile_for_the_first_updates():
    learner = learner_for(Echo(), "sac", 10**6, **OFF)
    for _ in range(9):
        learner.iterate()
    assert learner.has_learned and learner.compiled and not learner._updates._compiled


def test_a_loss_that_cannot_be_compiled_trains_as_it_would_without(caplog):
    options = OFF | {"_target_": "test_compiling:Branching"}
    with caplog.at_level(logging.WARNING):
        tried = trained("ddpg_pid", options | {"compile": True}, 9)
    assert not tried.compiled and "without compiling" in caplog.text
    assert weights(tried).equal(weights(trained("ddpg_pid", options | {"compile": False}, 9)))


@pytest.fixture
def recorded_only(monkeypatch):
    """The record of an update holds Python's values just as its C++ does, and is quick to make."""
    monkeypatch.setattr(torch, "compile", lambda function, **_: torch.no_grad()(function))
    monkeypatch.setitem(SCALE, "of the loss", 1.0)


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (lambda _: SCALE.update({"of the loss": 0.0}), "SCALE.of the loss"),
        (lambda own: setattr(own, "settings", own.settings.model_copy(update={"tau": 1})), "tau"),
        (lambda own: setattr(own.critic_optimizer, "max_grad_norm", 1e-9), "max_grad_norm"),
    ],
)
def test_an_edit_takes_effect_in_a_compiled_update(edit, name, recorded_only, caplog):
    def learned(choice):
        SCALE["of the loss"] = 1.0
        options = OFF | {"_target_": "test_compiling:Scaled", "compile": choice}
        learner = trained("ddpg_pid", options, 9)
        assert learner.compiled == choice
        edit(learner)
        for _ in range(5):
            learner.iterate()
        return weights(learner)

    torch.testing.assert_close(learned(True), learned(False), atol=2e-5, rtol=0)
    assert caplog.text.count(f"{name}` has changed") == 1


@pytest.mark.parametrize(("loss", "cause"), [("Decaying", "`SCALE"), ("Noisy", "random numbers")])
def test_a_loss_with_state_or_chance_is_not_compiled(loss, cause, recorded_only, caplog):
    options = OFF | {"_target_": f"test_compiling:{loss}", "compile": True}
    assert not trained("ddpg_pid", options, 9).compiled and cause in caplog.text


def test_the_switch_turns_compiling_off(monkeypatch):
    monkeypatch.setenv("QUAD_MJ_COMPILE", "0")
    assert not trained("ddpg_pid", OFF | {"compile": True}, 9).compiled


def test_without_a_compiler_training_goes_on(tmp_path):
    script = (
        "from test_learners import *\n"
        "a, b = (trained('ddpg_pid', OFF | {'compile': choice}, 9) for choice in (True, False))\n"
        "assert not a.compiled and weights(a).equal(weights(b))"
    )
    changed = {"CXX": str(tmp_path / "none"), "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    env = os.environ | changed | {"PYTHONPATH": str(Path(__file__).parent)}
    done = subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stderr.startswith("note: training goes on") and done.stderr.count("\n") == 1


def test_a_stop_that_ends_the_compiler_does_not_turn_compiling_off_for_good(monkeypatch):
    def killed(*_, **__):
        raise RuntimeError("g++ got SIGINT")

    monkeypatch.setattr(torch, "compile", killed)
    run = new_run(Path("run"), *TINY["ppo_penalty"], "agent.compile=true")
    with pytest.raises(Interrupted):
        train(run, stopping=lambda: True)
    assert not run.checkpoint.exists()


def test_auto_compiles_only_long_runs_and_a_resumed_run_keeps_its_choice():
    sac = settings_for("sac")
    assert sac.compiles(10**7) and not sac.compiles(10**5)
    assert not settings_for("sac", compile=False).compiles(10**7)
    learner = learner_for(Echo(), "sac", 10**6, buffer=10)
    assert learner.compiled
    learner.load_state_dict(learner_for(Echo(), "sac", compile=False, buffer=10).state_dict())
    assert not learner.compiled
