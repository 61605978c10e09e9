"""Gradient descent on a module whose parameters lie in one vector.

A step is then a handful of operations, however many layers there are. Unlike `torch.optim`'s on
a CPU, it reads no tensor as a Python number, so it compiles together with the loss.
"""

import copy
import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils import parameters_to_vector, vector_to_parameters

BETAS = (0.9, 0.999)
EPSILON = 1e-8
TRICKLE = 1e-15  # keeps a dead unit's moments out of the subnormal floats, which are slow


def flatten(parameters: list[nn.Parameter]) -> Tensor:
    """Move the parameters into one vector, and return it: to change it is to change them."""
    vector = parameters_to_vector(parameters).detach()
    vector_to_parameters(vector, parameters)
    return vector


def trainable(module: nn.Module) -> list[nn.Parameter]:
    return [parameter for parameter in module.parameters() if parameter.requires_grad]


class Sgd(nn.Module):
    def __init__(self, module: nn.Module, max_grad_norm: float | None = None) -> None:
        super().__init__()
        self.trained, self.max_grad_norm = trainable(module), max_grad_norm
        self.vector = nn.Buffer(flatten(self.trained), persistent=False)

    def descend(self, loss: Any, lr: Tensor, by: Any = None) -> None:
        """One step down the gradient of `loss`, or of tensors `by` which a loss's is known."""
        gradients = torch.autograd.grad(loss, self.trained, by, materialize_grads=True)
        gradient = torch.cat([part.reshape(-1) for part in gradients])
        if self.max_grad_norm is not None:
            gradient *= (self.max_grad_norm / torch.linalg.vector_norm(gradient)).clamp(max=1)
        self.vector.sub_(lr * self.direction(gradient))

    def direction(self, gradient: Tensor) -> Tensor:
        return gradient


class Adam(Sgd):
    """Kingma and Ba, 2015, algorithm 1."""

    def __init__(self, module: nn.Module, max_grad_norm: float | None = None) -> None:
        super().__init__(module, max_grad_norm)
        self.mean = nn.Buffer(torch.zeros_like(self.vector))
        self.square = nn.Buffer(torch.zeros_like(self.vector))
        self.steps = nn.Buffer(self.vector.new_zeros(()))

    def direction(self, gradient: Tensor) -> Tensor:
        gradient, steps = gradient + TRICKLE, self.steps.add_(1)
        mean = self.mean.lerp_(gradient, 1 - BETAS[0])
        square = self.square.mul_(BETAS[1]).addcmul_(gradient, gradient, value=1 - BETAS[1])
        # 1 − βᵗ, as an exponential, which the compiler works out once and not for every weight.
        first, second = (1 - (steps * math.log(beta)).exp() for beta in BETAS)
        return mean / first / ((square / second).sqrt() + EPSILON)


class Target(nn.Module):
    """A copy of a network that trails it, by Polyak averaging."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = copy.deepcopy(network)
        self.vector = nn.Buffer(flatten(trainable(self.network)), persistent=False)

    def follow(self, optimizer: Sgd, tau: float) -> None:
        self.vector.lerp_(optimizer.vector, tau)
