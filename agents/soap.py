"""SOAP (Vyas et al., 2024): Adam, along the principal axes of each weight matrix's gradients."""

from typing import Any

import torch
from torch import Tensor, nn

from quad_mj.agents.optimizers import EPSILON, TRICKLE, Adam

BETAS = (0.9, 0.99)  # with no correction for the averages' start at zero


class Soap(Adam):
    def __init__(self, module: nn.Module, max_grad_norm: float | None = None) -> None:
        super().__init__(module, max_grad_norm)
        shapes = [torch.atleast_2d(x).flatten(1).shape for x in self.trained]
        self.sides: Any = nn.ModuleList(_Side(n).to(self.vector) for x in shapes for n in x)

    def direction(self, gradient: Tensor) -> Tensor:
        self.steps.add_(1)
        gradient, sizes, steps = gradient + TRICKLE, [x.numel() for x in self.trained], []
        vectors = gradient, self.mean.lerp_(gradient, 1 - BETAS[0]), self.square
        sides = [*self.sides]
        matrices = zip(sides[::2], sides[1::2], *(x.split(sizes) for x in vectors), strict=True)
        for left, right, *parts in matrices:
            rows, columns = left.axes, right.axes
            g, mean, square = (x.view(-1, columns.shape[0]) for x in parts)
            left.covariance.addmm_(g, g.T, beta=BETAS[1], alpha=1 - BETAS[1])
            right.covariance.addmm_(g.T, g, beta=BETAS[1], alpha=1 - BETAS[1])
            g, mean = (rows.T @ x @ columns for x in (g, mean))
            step = mean / (square.lerp_(g.square(), 1 - BETAS[1]).sqrt() + EPSILON)
            steps.append((rows @ step @ columns.T).flatten())
        return torch.cat(steps)

    def align(self) -> None:
        """Find the axes anew. That costs too much to do with every step."""
        for side in self.sides:
            finite = side.covariance.nan_to_num(0, 0, 0)  # training reports a divergence itself
            side.axes.copy_(torch.linalg.eigh(finite.double()).eigenvectors)


class _Side(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.covariance, self.axes = nn.Buffer(torch.zeros(size, size)), nn.Buffer(torch.eye(size))
