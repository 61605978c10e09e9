"""Small ReLU networks and their optimisers, on one flat tensor each.

At these sizes autograd's bookkeeping costs more than the arithmetic, so `backward` is written
out. The tests check it against autograd.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor


class Mlp:
    """`members` networks of the same shape, run together on (members, batch, inputs)."""

    def __init__(
        self,
        sizes: list[int],
        rng: np.random.Generator,
        device: str,
        *,
        members: int = 1,
        bias: bool = True,
        output_gain: float = 1.0,
        extra: int = 0,
    ) -> None:
        layers = list(pairwise(sizes))
        shapes = [(members, inputs, outputs) for inputs, outputs in layers]
        shapes[-1] = (members, sizes[-1], sizes[-2])  # BLAS is slow on a few long columns
        shapes += [(members, 1, outputs) for _, outputs in layers if bias]
        shapes += [(extra,)]  # type: ignore[list-item]
        counts = [math.prod(shape) for shape in shapes]
        self.parameters, self.gradient = torch.zeros(2, sum(counts), device=device)

        def views(flat: Tensor) -> tuple[list[Tensor], list[Tensor], Tensor]:
            parts = [part.view(s) for part, s in zip(flat.split(counts), shapes, strict=True)]
            parts[len(layers) - 1] = parts[len(layers) - 1].mT
            return parts[: len(layers)], parts[len(layers) : -1], parts[-1]

        # `extra` parameters belong to no layer, but are optimised with them.
        self.weights, self.biases, self.extra = views(self.parameters)
        self._weight_gradients, self._bias_gradients, self.extra_gradient = views(self.gradient)
        self._transposed = [weight.mT for weight in self.weights]
        self._inputs: list[Tensor] = []
        for weight in self.weights:
            gain = output_gain if weight is self.weights[-1] else 1.0
            draw = rng.normal(0, gain / math.sqrt(weight.shape[1]), weight.shape)
            weight.copy_(torch.from_numpy(draw))

    def __call__(self, x: Tensor) -> Tensor:
        """(members, batch, outputs), from (batch, inputs). Remembers what `backward` needs."""
        x = x.expand(len(self.weights[0]), -1, -1)
        self._inputs = []
        for layer, weight in enumerate(self.weights):
            self._inputs.append(x.relu_() if layer else x)
            x = _product(x, weight)
            if self.biases:
                x += self.biases[layer]
        return x

    def backward(self, gradient: Tensor, rows: int | None = None) -> None:
        """Set `self.gradient`, given that of the last call's output, or of its first `rows`."""
        for layer in reversed(range(len(self.weights))):
            x = self._inputs[layer] if rows is None else self._inputs[layer][:, :rows]
            if layer == len(self.weights) - 1:
                torch.bmm(gradient.mT, x, out=self._weight_gradients[layer].mT)
            else:
                torch.bmm(x.mT, gradient, out=self._weight_gradients[layer])
            if self.biases:
                torch.sum(gradient, 1, keepdim=True, out=self._bias_gradients[layer])
            if layer:
                gradient = self._through(layer, gradient, x)

    def input_gradient(self, gradient: Tensor, last: int) -> Tensor:
        """(batch, last): the gradient at the last call's `last` inputs, summed over members."""
        for layer in reversed(range(1, len(self.weights))):
            gradient = self._through(layer, gradient, self._inputs[layer])
        return torch.bmm(gradient, self._transposed[0][..., -last:]).sum(0)

    def layers(self, outputs: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Copies of the first member's weights and biases, cut to its first `outputs`."""
        weights = [weight[0].numpy(force=True) for weight in self.weights]
        biases = [bias[0, 0].numpy(force=True) for bias in self.biases]
        for arrays in filter(None, (weights, biases)):
            arrays[-1] = arrays[-1][..., :outputs]
        return [weight.copy() for weight in weights], [bias.copy() for bias in biases]

    def _through(self, layer: int, gradient: Tensor, activation: Tensor) -> Tensor:
        transposed = self._transposed[layer]
        before = gradient * transposed if gradient.shape[2] == 1 else gradient.bmm(transposed)
        return _relu_backward(before, activation, 0, grad_input=before)


def _product(x: Tensor, weight: Tensor) -> Tensor:
    """`bmm`, turned round where that spares BLAS its slow path for a single column."""
    return torch.bmm(weight.mT, x.mT).mT if weight.shape[2] == 1 else torch.bmm(x, weight)


_relu_backward = torch.ops.aten.threshold_backward.grad_input


_ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0.0}
_ADAM |= {"amsgrad": False, "maximize": False}


class Sgd:
    """Steps `parameters` against `gradient`. Importing `torch.optim`'s compiler takes a second."""

    def __init__(self, parameters: Tensor, gradient: Tensor) -> None:
        self.parameters, self.gradient = parameters, gradient

    def step(self, lr: float) -> None:
        self.parameters.sub_(self.gradient, alpha=lr)

    def state(self) -> dict[str, object]:
        return {"parameters": self.parameters}


class Adam(Sgd):
    def __init__(self, parameters: Tensor, gradient: Tensor) -> None:
        super().__init__(parameters, gradient)
        self.mean, self.square = torch.zeros_like(parameters), torch.zeros_like(parameters)
        self.steps = torch.zeros((), device=parameters.device)
        self._lists: Any = [parameters], [gradient], [self.mean], [self.square], [], [self.steps]

    def step(self, lr: float) -> None:
        self.steps += 1
        torch._fused_adam_(*self._lists, lr=lr, **_ADAM)  # what torch.optim.Adam(fused=True) calls
        if self.steps.item() % 100 == 0:  # a dead unit's moments decay into slow denormals
            for moment in (self.mean, self.square):
                moment.masked_fill_(moment.abs() < 1e-30, 0)

    def state(self) -> dict[str, object]:
        return super().state() | {"mean": self.mean, "square": self.square, "steps": self.steps}
