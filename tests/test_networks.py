import json

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from quad_mj.common.errors import Diverged, QuadError
from quad_mj.tracing.freezing import freeze
from quad_mj.tracing.network import Network

WIDTH = 6
LAYERS = [
    *(nn.ReLU(), nn.ReLU(inplace=True), nn.ReLU6(), nn.LeakyReLU(0.2), nn.PReLU(8), nn.ELU(0.7)),
    *(nn.CELU(0.5), nn.SELU(), nn.GELU(), nn.GELU("tanh"), nn.SiLU(), nn.Mish(), nn.Softplus(2)),
    *(nn.Softsign(), nn.Tanh(), nn.Sigmoid(), nn.Hardtanh(-0.5, 2), nn.Hardsigmoid()),
    *(nn.Hardswish(), nn.Softmax(-1), nn.LayerNorm(8), nn.RMSNorm(8), nn.BatchNorm1d(8)),
    *(nn.Dropout(0.5), nn.Identity(), nn.utils.parametrizations.weight_norm(nn.Linear(8, 8))),
]


class Own(nn.Module):
    """A user's module, whose forward pass is `formula`."""

    def __init__(self, formula):
        super().__init__()
        self.formula, self.layer, self.pair = formula, nn.Linear(WIDTH, WIDTH), nn.Linear(2, 3)
        self.scale = nn.Parameter(torch.linspace(-1, 1, WIDTH))

    def forward(self, x):
        return self.formula(self, x)


FORMULAS = {
    "residual": lambda m, x: x + m.layer(x).tanh() * m.scale.exp(),
    "odd": lambda m, x: (m.layer(x).relu() - m.layer(-x).relu()) / 2,
    "gated": lambda m, x: (lambda a, b: a * b.sigmoid())(*m.layer(x).chunk(2, dim=-1)),
    "columns": lambda m, x: torch.cat([x[:, 4:], m.layer(x)[..., [3, 0]], x[:, :1]], dim=1),
    "stacked": lambda m, x: torch.stack([x[:, 0] * x[:, 1], x.sum(-1), x.max(1).values], -1),
    "centred": lambda m, x: (y := m.layer(x)) - y.mean(dim=-1, keepdim=True),
    "reflected": lambda m, x: (1 - x) * (2 / (1 + x**2)) + 3 * x.abs().sqrt() + 2 ** x.sin(),
    "clamped": lambda m, x: x.clamp(-1, 2) + x.clamp(min=0.5) + torch.maximum(x, m.scale),
    "matrix": lambda m, x: x @ m.layer.weight[:, :2],
    "shared": lambda m, x: m.pair(x.view(len(x), 3, 2)).flatten(1),
    "constant": lambda m, x: torch.cat([x, torch.ones_like(x[:, :2])], 1),
    "in place": lambda m, x: m.layer(x).mul_(2).add_(x).clamp_(max=1),
    "unused": lambda m, x: (torch.cumsum(x, 1), x.asinh() + x.atan() + x.cos())[1],
    "inverses": lambda m, x: (1 + x.square()).rsqrt() + (2 + x.sin()).reciprocal(),
    "one-sided": lambda m, x: x.clamp_min(0.5) + x.clamp_max(1) + x.clamp(None, 2) + x.max(-x),
    "functional": lambda m, x: torch.addmm(m.scale, F.layer_norm(x, (WIDTH,)), m.layer.weight),
    "identity": lambda m, x: x,
}


def modules():
    torch.manual_seed(0)
    layered = [nn.Sequential(nn.Linear(WIDTH, 8), each, nn.Linear(8, 2)) for each in LAYERS]
    for module in layered:
        module(torch.randn(32, WIDTH))  # gives batch norm its statistics
        for parameter in module[1].parameters():
            nn.init.normal_(parameter)
    named = {f"{number} {type(m[1]).__name__}": m for number, m in enumerate(layered)}
    return named | {name: Own(formula) for name, formula in FORMULAS.items()}


MODULES = modules()


@pytest.mark.parametrize("name", MODULES)
def test_a_frozen_module_gives_its_outputs_and_survives_json(name):
    module, x = MODULES[name].train(), np.random.default_rng(1).normal(0, 3, (50, WIDTH))
    before = torch.get_rng_state()
    network = freeze(module, WIDTH)
    assert module.training and torch.equal(before, torch.get_rng_state())
    expected = module.eval()(torch.tensor(x).float()).detach().numpy()
    assert network(x).dtype == np.float32
    assert network(x) == pytest.approx(expected, rel=1e-4, abs=1e-5)
    loaded = Network.from_dict(json.loads(json.dumps(network.to_dict())))
    assert np.array_equal(loaded(x), network(x))


def test_a_frozen_network_is_a_copy():
    network, x = freeze(module := nn.Linear(WIDTH, 1), WIDTH), np.ones((1, WIDTH))
    before = network(x)
    module.weight.data += 1
    module.bias.data += 1
    assert network(x) == before


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (lambda m, x: torch.cumsum(x, 1).relu(), "`cumsum`"),
        (lambda m, x: x if x.sum() > 1e9 else -x, "`bool`"),
        (lambda m, x: x + torch.randn_like(x), "`randn_like`"),
        (lambda m, x: x + torch.randn(x.shape), "no state or chance"),
        (lambda m, x: x - x.mean(0), "whole row"),
        (lambda m, x: x.flip(0), "that row alone"),
        (lambda m, x: torch.add(x, x, alpha=3), "`add` with arguments"),
        (lambda m, x: x * (setattr(m, "calls", getattr(m, "calls", 0) + 1) or 1), "`calls`"),
        (lambda m, x: (m.scale.data.add_(1e-6), x + m.scale)[1], "scale`"),
        (lambda m, x: (x, x), "one .rows, outputs. tensor"),
    ],
)
def test_what_cannot_be_held_is_refused_by_name(formula, cause):
    with pytest.raises(QuadError, match=f"Own cannot be saved.*{cause}"):
        freeze(Own(formula), WIDTH)


def test_weights_that_are_not_finite_have_diverged():
    (module := nn.Linear(WIDTH, 1)).bias.data += torch.nan
    with pytest.raises(Diverged):
        freeze(module, WIDTH)


def test_one_network_is_applied_to_each_part_in_any_memory_order():
    network = Network.from_layers([[[1, -1], [2, 0]], [[1], [10]]], [[0, 1], [0.5]], squash=False)
    observation = np.array([[1.0, 1, -1, 0], [0, 0, 3, -2]])
    for given in (observation, np.asfortranarray(observation)):
        assert network(given).tolist() == [[3.5, 20.5], [10.5, 0.5]]


@pytest.mark.parametrize(
    "step",
    [
        ["eval", 0],
        ["relu", 1],
        ["relu", -1],
        ["relu", 0, 0],
        ["relu", [1.0]],
        ["add", 0, [1.0, 2.0, 3.0]],
        ["add", 0, [[1.0, 2.0]]],
        ["add", 0, [1e39]],
        ["linear", 0, [[1.0]]],
        ["linear", 0, [[1.0, 1.0], [1.0, 1.0]], [1.0]],
        ["linear", 0, [[float("nan")], [1.0]]],
        ["take", 0, [2]],
        ["take", 0, [-1]],
        ["take", 0, []],
        ["concatenate", 0, [1.0]],
    ],
)
def test_a_damaged_network_is_refused_on_loading(step):
    with pytest.raises(ValueError, match="network"):
        Network.from_dict({"width": 2, "steps": [step]})
