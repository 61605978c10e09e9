"""A policy over the steps of a window: forwards, back again, and then to its weights."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from quad_mj.expressions import may_compile
from quad_mj.tracing.checked import Watch
from quad_mj.tracing.differentiation import Tape
from quad_mj.tracing.freezing import recorded
from quad_mj.tracing.layers import Layers


class Unrolled:
    """The steps run as machine code, unless only torch knows what the policy does in training."""

    def __init__(self, policy: nn.Module, model: Any, steps: int, parts: int) -> None:
        self.policy, width, actions = policy, model.features // parts, model.actions // parts
        self.tape, units = Tape(steps + 1, parts * model.count), getattr(policy, "units", 0)
        for name, size in {"input": width + units, "output": actions + units}.items():
            self.tape.add(name, size, kept=name == "input")
            self.tape.add(f"by {name}", size, kept=False)
        given, by_given, found, by_found = (
            x.reshape(steps + 1, parts, model.count, -1).swapaxes(1, 2) for x in self.tape.values()
        )  # (steps, crafts, parts, ·), with the memory last
        self.observations, self.memories = map(list, np.split(given, [width], -1))
        self.by_observation, self.by_memory = np.split(by_given[0], [width], -1)
        self.action, self.next_memory = np.split(found[0], [actions], -1)
        self.by_action, self.by_next_memory = np.split(by_found[0], [actions], -1)
        self.layers: Any = None
        with suppress(ValueError, TypeError):  # as with running statistics
            chance, (network, self.held) = torch.get_rng_state(), recorded(policy, width + units)
            if may_compile() and self.held and chance.equal(torch.get_rng_state()):
                weights = {place: x.detach().numpy() for place, x in self.held.items()}
                self.layers = Layers(network, weights, self.tape)
        self.watch = Watch(policy, skip=(Tensor,))

    def start(self, memory: np.ndarray) -> None:
        self.memories[0][:], self.by_memory[:] = memory.reshape(self.by_memory.shape), 0
        self.calls: list[list[Tensor]] = []  # torch's input, its output, and the gradient by that
        if self.layers and self.watch.has_changed():
            self.layers = None
        for gradient in self.layers.gradients.values() if self.layers else ():
            gradient[:] = 0

    def act(self, step: int, observation: np.ndarray) -> np.ndarray:
        self.observations[step][:] = observation.reshape(self.by_observation.shape)
        if self.layers:
            self.layers.forward(step)
        else:
            given = torch.tensor(self.tape["input"][step], dtype=torch.float32, requires_grad=True)
            self.calls.append([given, found := self.policy(given.clone())])
            self.tape["output"][0] = found.detach()
        self.memories[step + 1][:] = self.next_memory
        return self.action.reshape(len(observation), -1)

    def act_back(self, step: int, by_action: np.ndarray) -> np.ndarray:
        """From a loss's gradient by the action, to that by the observation: (crafts, parts, ·)."""
        self.by_action[:] = by_action.reshape(self.by_action.shape)
        self.by_next_memory[:] = self.by_memory
        if self.layers:
            self.layers.backward(step)
        else:
            self.calls[step].append(torch.tensor(self.tape["by output"][0]))
            given, found, by = self.calls[step]
            (gradient,) = torch.autograd.grad(found, given, by, True, materialize_grads=True)
            self.tape["by input"][0] = gradient
        return self.by_observation

    def gradients(self) -> Iterator[tuple[Tensor, ...]]:
        """Tensors that rest on the weights, and then the loss's gradients by them."""
        pairs = [call[1:] for call in self.calls] or [
            [x, torch.from_numpy(self.layers.gradients[place]).sum_to_size(x.shape)]
            for place, x in self.held.items()
            if x.requires_grad
        ]
        return zip(*pairs, strict=True)
