"""A policy over the steps of a window: forwards, back again, and then to its weights."""

import copy
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from quad_mj.expressions import may_compile
from quad_mj.tracing.checked import changing_nothing
from quad_mj.tracing.differentiation import Tape
from quad_mj.tracing.freezing import recorded
from quad_mj.tracing.layers import Layers, form_of


class Unrolled:
    """The steps run as machine code, unless only torch knows what the policy does in training."""

    def __init__(self, policy: nn.Module, model: Any, steps: int, parts: int) -> None:
        self.policy, self.width = policy, model.features // parts
        self.actions, units = model.actions // parts, getattr(policy, "units", 0)
        self.tape = tape = Tape(steps + 1, parts * model.count, np.float32)
        for name, width in {"input": self.width + units, "output": self.actions + units}.items():
            tape.add(name, width, kept=name == "input")
            tape.add(f"by {name}", width, kept=name == "output")
        self.input, self.by_input, self.output, self.by_output = (
            x.reshape(steps + 1, parts, model.count, -1).swapaxes(1, 2) for x in tape.values()
        )  # (steps, crafts, parts, ·), with the memory last
        self.may_compile = may_compile() and _is_a_function(policy, self.width + units)
        self.layers: Any = None
        self.calls: list[tuple[Tensor, Tensor]] = []  # torch's inputs and outputs

    def start(self, memory: np.ndarray) -> None:
        self.input[0, ..., self.width :] = memory.reshape(*self.input.shape[1:3], -1)
        self.by_input[0], self.calls, self.is_compiled = 0, [], self.may_compile
        if not self.may_compile:
            return
        try:
            network, self.trained = recorded(self.policy, self.input.shape[-1])
        except ValueError:
            self.is_compiled = False
        else:
            if not self.layers or self.layers.form != form_of(network, self.trained):
                self.layers = Layers(network, self.trained, self.tape)
            self.layers.load(network)

    def act(self, step: int, observation: np.ndarray) -> np.ndarray:
        own, output = self.input[step, ..., : self.width], self.output[0]
        own[:] = observation.reshape(own.shape)
        if self.is_compiled:
            for call in self.layers.forward:
                call(step)
        else:
            given = torch.tensor(self.tape["input"][step], requires_grad=True)
            self.calls.append((given, found := self.policy(given.clone())))
            self.tape["output"][0] = found.detach()
        self.input[step + 1, ..., self.width :] = output[..., self.actions :]
        return output[..., : self.actions].reshape(len(output), -1)

    def memory(self) -> np.ndarray:
        """After the last step."""
        return self.input[-1, ..., self.width :].reshape(self.input.shape[1], -1)

    def act_back(self, step: int, by_action: np.ndarray) -> np.ndarray:
        """From a loss's gradient by the action, to that by the observation: (crafts, parts, ·)."""
        by_output, by_input = self.by_output[step], self.by_input[0]
        by_output[..., : self.actions] = by_action.reshape(*by_output.shape[:2], -1)
        by_output[..., self.actions :] = by_input[..., self.width :]
        if self.is_compiled:
            for call in self.layers.backward:
                call(step)
        else:
            (given, found), by = self.calls[step], torch.tensor(self.tape["by output"][step])
            (gradient,) = torch.autograd.grad(found, given, by, True, materialize_grads=True)
            self.tape["by input"][0] = gradient
        return by_input[..., : self.width]

    def loss(self) -> Tensor:
        """A stand-in, with the same gradient by the weights as the loss that was taken back."""
        if not self.is_compiled:
            by_outputs = torch.from_numpy(self.tape["by output"][:-1])
            return (torch.stack([found for _, found in self.calls]) * by_outputs).sum()
        gradients = ((x, self.layers.gradients[place]) for place, x in self.trained.items())
        return torch.stack([(x * torch.from_numpy(by)).sum() for x, by in gradients]).sum()


def _is_a_function(policy: nn.Module, width: int) -> bool:
    """It is not with dropout, running statistics, or any other chance or state in training."""
    rows = torch.linspace(-1, 1, 4 * width).view(4, width)
    with suppress(TypeError, RuntimeError), torch.random.fork_rng([]):
        trial, chance = copy.deepcopy(policy), torch.get_rng_state()
        with changing_nothing(trial):
            is_same = trial(rows.clone()).equal(trial(rows.clone()))
        kept = all(map(torch.equal, trial.buffers(), policy.buffers()))
        return is_same and kept and chance.equal(torch.get_rng_state())
    return False
