"""`agent.start_from`: training on from a saved controller's weights."""

import numpy as np
import pytest
import torch

from quad_mj.common import QuadError
from quad_mj.runs import config
from quad_mj.saved.storage import Folder
from quad_mj.training import job
from quad_mj.training.learning import Training
from quad_mj.training.monitor import Monitor


def started(name, *words):
    run = job.new_run(config.compose([*words, "agent.envs=2", f"agent.start_from={name}"]), "run")
    assert run.config["agent"]["start_from"] == name
    return Training(run, job.make_env(run, Monitor(run)), None).learner


@pytest.mark.parametrize(
    ("name", "words"),
    [("track/generalist", "experiment=generalist"), ("track/bptt", "task=track agent=bptt")],
)
def test_the_actor_starts_as_the_saved_one(name, words):
    learner, saved = started(name, *words.split()), Folder.find(name).controller().policy
    rows = np.random.default_rng(0).normal(size=(5, saved.width)).astype(np.float32)
    assert learner.policy()(torch.tensor(rows)).detach() == pytest.approx(saved(rows), abs=1e-4)
    optimizer = learner.descent.optimizer  # it must still hold the weights that it is to change
    assert torch.cat([x.ravel() for x in learner.policy().parameters()]).equal(optimizer.vector)


@pytest.mark.parametrize(
    ("name", "change"),
    [("track/bptt", "+agent.actor_network.activation=tanh"), ("track/indi", "seed=0")],
)
def test_another_form_is_refused(name, change):
    with pytest.raises(QuadError, match=f"start_from={name} holds no network of this actor's form"):
        started(name, "task=track", "agent=bptt", change)
