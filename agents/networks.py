"""The default network, and how the one that a config names is built and tried."""

import inspect
import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Any, ClassVar, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn

from quad_mj.agents.learner import LearnerSettings
from quad_mj.agents.memory import Gru, Recurrent
from quad_mj.common import QuadError, components

Layers = Annotated[list[Annotated[int, Field(ge=1, le=4096)]], Field(min_length=1, max_length=8)]

ACTOR_GAIN = 0.01  # an untrained actor does next to nothing
ACTIVATIONS = {"relu": nn.ReLU, "elu": nn.ELU, "tanh": nn.Tanh}
TRIAL_ROWS = 7
WIDE = 128
MLP = {"_target_": "quad_mj.agents.networks.Mlp"}


class Mlp(nn.Sequential):
    """Fully connected layers. Without biases it maps zero to zero, layer normalisation or not."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        hidden: Sequence[int],
        bias: bool = True,
        activation: str = "relu",
        layer_norm: bool = False,
    ) -> None:
        if activation not in ACTIVATIONS:
            raise ValueError(f"activation={activation}: choose from {', '.join(ACTIVATIONS)}")
        if not isinstance(layer_norm, bool):
            raise ValueError(f"layer_norm={layer_norm}: it must be true or false")
        super().__init__()
        for before, after in pairwise([inputs, *hidden]):
            self.append(_linear(before, after, bias))
            if layer_norm:
                self.append(nn.LayerNorm(after, bias=bias))
            self.append(ACTIVATIONS[activation]())
        self.append(_linear([inputs, *hidden][-1], outputs, bias))

    def scale_output(self, gain: float) -> None:
        list(self)[-1].get_parameter("weight").detach().mul_(gain)


def _linear(inputs: int, outputs: int, bias: bool) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias)
    nn.init.normal_(layer.weight, std=1 / math.sqrt(inputs))
    if bias:
        nn.init.zeros_(layer.bias)
    return layer


class ActorSettings(LearnerSettings):
    """The settings of a learner whose actor a config can swap."""

    trains_memory: ClassVar[bool] = False

    actor: Layers
    actor_bias: bool
    actor_network: dict[str, Any] = MLP
    memory: Annotated[int, Field(ge=0, le=1024)] = 0

    def build_actor(self, inputs: int, outputs: int) -> nn.Module:
        """A network that takes the keyword `memory` keeps its own. Any other gets a GRU."""
        node, key, units = self.actor_network, "agent.actor_network", self.memory
        sizes = {
            "inputs": inputs,
            "outputs": outputs,
            "hidden": self.actor,
            "bias": self.actor_bias,
        }
        if not units:
            return _tried(_built(node, key, ACTOR_GAIN, **sizes), node, key, inputs, outputs)
        if "memory" in inspect.signature(components.resolve(node.get("_target_", Mlp))).parameters:
            cell = _built(node, key, ACTOR_GAIN, **sizes, memory=units)
        else:
            head = _built(node, key, ACTOR_GAIN, **sizes | {"inputs": inputs + units})
            cell = Gru(head, inputs, units)
        return _tried(Recurrent(cell, units), node, key, inputs + units, outputs + units)

    @model_validator(mode="after")
    def _can_train_memory(self) -> Self:
        if self.memory and not self.trains_memory:
            raise ValueError(
                f"{self.name} learns from single steps, so it cannot train memory={self.memory}: "
                "use agent=bptt, ppo_penalty or ppo_clip"
            )
        return self


class NetworkSettings(ActorSettings):
    """And whose critic, too."""

    has_critic: ClassVar[bool] = True

    critic: Layers
    critic_network: dict[str, Any] = MLP

    def torch_threads(self, threads: int) -> int:
        """They wait by spinning, on cores that the env needs, so only wide layers get several."""
        return threads if max(self.actor + self.critic) > WIDE else 1

    def build_critic(self, inputs: int, gain: float) -> nn.Module:
        node, key = self.critic_network, "agent.critic_network"
        sizes = {"inputs": inputs, "outputs": 1, "hidden": self.critic, "bias": True}
        return _tried(_built(node, key, gain, **sizes), node, key, inputs, 1)


def _built(node: dict[str, Any], key: str, output_gain: float, **sizes: Any) -> Any:
    """The network that `node` names. Ours starts scaled by `output_gain`."""
    network = components.build(node, key, **sizes)
    if isinstance(network, Mlp):
        network.scale_output(output_gain)
    return network


def _tried(network: Any, node: dict[str, Any], key: str, inputs: int, outputs: int) -> nn.Module:
    def refusal(problem: str) -> QuadError:
        return QuadError(f"{key}: {node['_target_']} {problem}")

    if not isinstance(network, nn.Module):
        raise refusal(f"is a {type(network).__name__}, not a torch.nn.Module")
    rows = torch.randn(TRIAL_ROWS, inputs)
    rows[0] = 0  # the observation at rest
    with components.blaming(node["_target_"]):
        result = network(rows)
    shape = tuple(result.shape) if isinstance(result, Tensor) else f"a {type(result).__name__}"
    if shape != (TRIAL_ROWS, outputs):
        raise refusal(f"maps {tuple(rows.shape)} to {shape}, not to {(TRIAL_ROWS, outputs)}")
    if not result.isfinite().all():
        raise refusal("gives an output that is not finite")
    if not result.requires_grad:
        raise refusal("has no parameter that its output depends on")
    return network
