"""Policies with memory: trained, resumed, flown and exported."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from conftest import new_run
from exported import C, Onnx
from short_runs import BPTT, PPO, trained
from test_resume import train, training_of

import quad_mj
from quad_mj.common.errors import Interrupted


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
def test_a_run_with_memory_and_changing_crafts_resumes_to_the_same_bits(words, in_the_lab):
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


def test_a_policy_from_elsewhere_is_reset():
    class Policy:
        def reset(self, count):
            self.count = count

        def __call__(self, observation):
            return np.zeros((self.count, 4))

    controller = gymnasium.make("QuadRate-v0").unwrapped.controller(policy := Policy())
    controller.reset(3)
    assert policy.count == 3
