"""A policy's steps in machine code, against torch's autograd through the same window."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

from quad_mj.agents.bptt import Descent
from quad_mj.agents.memory import Gru, Recurrent, recall
from quad_mj.agents.networks import Mlp
from quad_mj.agents.unrolled import Unrolled

WIDTH, ACTIONS, STEPS = 5, 2, 4


class Scaled(nn.Module):
    """One layer serves twice."""

    def __init__(self, through=lambda x: x, gained=lambda x: x):
        super().__init__()
        self.layer, self.gain = nn.Linear(WIDTH, WIDTH), nn.Parameter(torch.ones(1))
        self.through, self.gained, self.power = through, gained, 2

    def forward(self, x):
        y = self.layer(self.through(self.layer(x).asinh())) ** self.power
        return self.gained(self.gain) * y[:, :ACTIONS] + x[:, -ACTIONS:]


class StraightThrough(torch.autograd.Function):
    forward = staticmethod(lambda _, x: x.sign())
    backward = staticmethod(lambda _, gradient: gradient)


COMPILED = {
    "plain": lambda: Mlp(WIDTH, ACTIONS, [7, 3], bias=False),
    "normalised": lambda: Mlp(WIDTH, ACTIONS, [6], activation="elu", layer_norm=True),
    "recurrent": lambda: Recurrent(Gru(Mlp(WIDTH + 3, ACTIONS, [4]), WIDTH, 3), 3),
    "scaled": Scaled,
}
BY_TORCH = {
    "a function of a weight": lambda: Scaled(gained=torch.exp),
    "a weight as a number": lambda: Scaled(gained=lambda x: x + x.item()),
    "rare dropout": lambda: Scaled(nn.Dropout(1e-6)),
    "dropout": lambda: Scaled(nn.Dropout(0.3)),
    "batch statistics": lambda: Scaled(nn.BatchNorm1d(WIDTH)),
    "detached": lambda: Scaled(lambda x: x + x.detach()),
    "straight through": lambda: Scaled(StraightThrough.apply),
}


def unrolled_of(policy, count, parts):
    model = SimpleNamespace(count=count, features=parts * WIDTH, actions=parts * ACTIONS)
    return Unrolled(policy, model, STEPS, parts)


def check(unrolled, count, parts):
    policy, rng = unrolled.policy, np.random.default_rng(0)
    observations = torch.tensor(rng.normal(size=(STEPS, count, parts * WIDTH))).float()
    by_actions = rng.normal(size=(STEPS, count, parts * ACTIONS))
    memory = torch.tensor(rng.normal(size=(count, parts * getattr(policy, "units", 0)))).float()

    torch.manual_seed(1)
    unrolled.start(memory.numpy())
    actions = [unrolled.act(*each).copy() for each in enumerate(observations.numpy())]
    by_observations = [unrolled.act_back(k, by_actions[k]).copy() for k in reversed(range(STEPS))]
    tensors, by_tensors = unrolled.gradients()
    by_weights = torch.autograd.grad(tensors, [*policy.parameters()], by_tensors)
    found = actions, unrolled.memories[-1], by_observations[::-1], *by_weights

    torch.manual_seed(1)
    outputs = []
    for observation in observations.requires_grad_():
        action, memory = recall(policy, observation, memory, parts)
        outputs.append(action)
    loss = (torch.stack(outputs) * torch.tensor(by_actions)).sum()
    gradients = torch.autograd.grad(loss, [observations, *policy.parameters()])
    for ours, theirs in zip(found, (torch.stack(outputs), memory, *gradients), strict=True):
        assert np.ravel(ours) == pytest.approx(theirs.detach().numpy().ravel(), rel=1e-3, abs=1e-4)


@pytest.mark.parametrize(("count", "parts"), [(3, 1), (3, 2), (20, 4)])  # 1, 2 and all the lanes
@pytest.mark.parametrize("name", COMPILED)
def test_machine_code_gives_what_autograd_gives(name, count, parts):
    torch.manual_seed(0)
    check(unrolled := unrolled_of(COMPILED[name](), count, parts), count, parts)
    assert unrolled.layers


@pytest.mark.parametrize("name", BY_TORCH)
def test_what_only_torch_knows_is_left_to_torch(name):
    torch.manual_seed(0)
    check(unrolled := unrolled_of(BY_TORCH[name](), 6, 1), 6, 1)
    assert not unrolled.layers


def test_the_switch_leaves_a_policy_to_torch(monkeypatch):
    monkeypatch.setenv("QUAD_MJ_COMPILE", "0")
    torch.manual_seed(0)
    check(unrolled := unrolled_of(COMPILED["recurrent"](), 3, 2), 3, 2)
    assert not unrolled.layers


def test_edits_reach_the_next_window():
    torch.manual_seed(0)
    check(unrolled := unrolled_of(policy := Scaled(), 4, 1), 4, 1)
    policy.power = 3
    check(unrolled, 4, 1)


@pytest.mark.parametrize("name", COMPILED)
def test_new_weights_reach_the_next_window(name):
    torch.manual_seed(0)
    check(unrolled := unrolled_of(policy := COMPILED[name](), 4, 1), 4, 1)
    for weights in policy.parameters():
        weights.data += 0.1
    check(unrolled, 4, 1)
    assert unrolled.layers


def test_an_edit_to_a_layer_reaches_the_next_window():
    torch.manual_seed(0)
    check(
        unrolled := unrolled_of(policy := Mlp(WIDTH, ACTIONS, [37, 19], True, "elu"), 16, 1), 16, 1
    )
    policy[1].alpha = 0.3
    check(unrolled, 16, 1)


def test_a_craft_whose_gradient_by_its_memory_is_not_finite_spoils_no_weight():
    def step_back(step, by_observation, by_scores):
        descent.unrolled.by_memory[2, 1] = np.nan
        return np.ones((2 * ACTIONS, 4), np.float32).T

    model = SimpleNamespace(count=4, features=2 * WIDTH, actions=2 * ACTIONS, step_back=step_back)
    seen = np.ones((4, 2 * WIDTH))
    model.open_window, model.step = lambda _: (seen, np.zeros(4, bool)), lambda *_: seen
    model.close_window = lambda: np.ones(3)
    descent = Descent(COMPILED["recurrent"](), model, STEPS, parts=2)
    before = descent.optimizer.vector.clone()
    descent.update(0.01)
    assert 0 < (descent.optimizer.vector - before).abs().max() < 0.011
