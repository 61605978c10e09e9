"""The fixtures are checkpoints that the code of format 1 wrote on `Echo`. `expected.json` holds
what that code did in five more iterations, from fresh episodes and with the same random draws."""

import json
from pathlib import Path

import numpy as np
import pytest
import torch
from toy_envs import Echo

from quad_mj.common import components
from quad_mj.saved.migrations import format_1
from quad_mj.tracing.freezing import freeze
from quad_mj.tracing.network import Network
from quad_mj.training import checkpoint

FIXTURES = Path(__file__).parent / "fixtures" / "format_1_learners"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text())


def migrated(name, **changes):
    agent = components.build(format_1.agent_config(EXPECTED[name]["agent"] | changes), "agent")
    learner = agent.learner(Echo(), 1000, 7, "cpu", 1)
    state = format_1.checkpoint(checkpoint.load(FIXTURES / f"{name}.npz"), learner.state_dict())
    learner.load_state_dict(state["learner"])
    return learner, state["record"]


@pytest.mark.parametrize("name", EXPECTED)
def test_a_checkpoint_goes_on_as_it_would_have(name):
    (learner, record), expected, observation = migrated(name), EXPECTED[name], Echo().reset()[0]

    def assert_gives(network, key):
        np.testing.assert_allclose(network(observation), expected[key], atol=2e-4)

    assert_gives(freeze(learner.policy(), 3), "actions")
    assert_gives(Network.from_dict(json.loads(record["best"])), "best")
    assert (record["seconds"], record["best_cost"], len(record["curve"])) == (1.5, 2.5, 1)
    torch.manual_seed(0)
    for _ in range(5):
        learner.iterate()
    assert np.abs(np.subtract(expected["later_actions"], expected["actions"])).max() > 0.01
    assert_gives(freeze(learner.policy(), 3), "later_actions")
    assert learner.statistics() == pytest.approx(expected["later_statistics"], rel=1e-3)
    assert learner.steps == expected["later_steps"]


def test_a_checkpoint_of_smaller_networks_than_the_config_names_is_refused():
    with pytest.raises(ValueError, match="holds 56 parameters where the config has 80"):
        migrated("ppo_penalty", actor=[8, 4])
