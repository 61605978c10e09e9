"""A researcher's own inputs and ends of episodes, and what cannot work."""

from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import TINY, new_run
from short_runs import BPTT, PPO, trained
from test_resume import train, training_of
from windows import window_of

import quad_mj
from quad_mj import QuadError
from quad_mj.saved import storage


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
def test_what_cannot_work_is_named(words, cause, refused, in_the_lab):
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


def test_an_edit_to_an_envs_architecture_reaches_its_restarts_and_its_controller():
    env = gymnasium.make_vec("QuadRate-v0", 2)
    before = env.reset(seed=0)[0]
    env.architecture.sensitivity = 0.5 * env.architecture.sensitivity
    assert not np.array_equal(env.reset(seed=0)[0], before)
    assert env.controller(None).architecture.sensitivity == pytest.approx([0.5] * 3)
