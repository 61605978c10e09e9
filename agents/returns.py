"""Advantages, and the scale on which a critic learns returns."""

import numpy as np
import torch
from torch import Tensor, nn

LIMIT = 5.0  # deviations
KNEE_LIMIT = 20.0  # a return of 10⁸ knees
EPSILON = 1e-5
TINY = 1e-12


def generalised_advantages(
    rewards: np.ndarray, values: np.ndarray, ended: np.ndarray, gamma: float, lam: float
) -> np.ndarray:
    """Schulman et al., 2016, equation 16. Arrays are (steps, envs); `values` has one step more."""
    discounts = (gamma * ~ended).astype(np.float32)
    advantages = rewards + discounts * values[1:] - values[:-1]
    for t in reversed(range(len(rewards) - 1)):
        advantages[t] += lam * discounts[t] * advantages[t + 1]
    return advantages


def compressed(advantages: Tensor) -> Tensor:
    """Linear within their typical spread and logarithmic beyond, so that no few drown the rest."""
    centred = advantages - advantages.median()
    return (centred / centred.abs().median().clamp(min=TINY)).asinh()


class ReturnKnee(nn.Module):
    """The critic learns asinh(return / knee), and so resolves small returns beside huge ones."""

    def __init__(self, knee: float) -> None:
        super().__init__()
        self.knee = knee

    def include(self, returns: Tensor) -> None:
        """This scale is fixed."""

    def scaled(self, returns: Tensor) -> Tensor:
        return (returns / self.knee).asinh()

    def unscaled(self, scaled: Tensor) -> Tensor:
        return scaled.clamp(-KNEE_LIMIT, KNEE_LIMIT).sinh() * self.knee


class ReturnScale(nn.Module):
    """The mean and variance of all returns so far, so that the critic's targets are near one."""

    def __init__(self) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros((), dtype=torch.float64))
        self.variance = nn.Buffer(torch.ones((), dtype=torch.float64))
        self.count = nn.Buffer(torch.ones((), dtype=torch.float64))

    def include(self, returns: Tensor) -> None:
        share, shift = len(returns) / self.count.add_(len(returns)), returns.mean() - self.mean
        self.mean.add_(share * shift)
        self.variance.add_(share * (returns.var(correction=0) - self.variance))
        self.variance.add_(share * (1 - share) * shift**2)

    def scaled(self, returns: Tensor) -> Tensor:
        return ((returns - self.mean) / (self.variance + EPSILON).sqrt()).clamp(-LIMIT, LIMIT)

    def unscaled(self, scaled: Tensor) -> Tensor:
        return scaled.clamp(-LIMIT, LIMIT) * (self.variance + EPSILON).sqrt() + self.mean
