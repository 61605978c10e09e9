"""Diagonal Gaussians with a mean for each row and one deviation for all, and their gradients."""

from typing import NamedTuple

from torch import Tensor


class Gradient(NamedTuple):
    by_mean: Tensor  # (rows, actions)
    by_log_std: Tensor  # (actions,)


class Gaussian:
    def __init__(self, mean: Tensor, log_std: Tensor) -> None:
        self.mean, self.log_std, self.precision = mean, log_std, (-2 * log_std).exp()

    def neg_log_prob(self, action: Tensor) -> Tensor:
        """(rows,), up to a constant, which cancels in a ratio."""
        return (action - self.mean).square_() @ (0.5 * self.precision) + self.log_std.sum()

    def neg_log_prob_gradient(self, action: Tensor, weights: Tensor) -> Gradient:
        """Of `weights @ neg_log_prob(action)`."""
        miss = self.mean - action
        by_mean = weights.outer(self.precision).mul_(miss)
        return Gradient(by_mean, weights.sum() - weights @ miss.square_() * self.precision)

    def kl_from(self, old_mean: Tensor, old_std: Tensor) -> tuple[float, Gradient]:
        """KL(old‖self), as the mean over rows."""
        shift = self.mean - old_mean
        spread = (old_std**2 + shift.mT.mm(shift).diagonal() / len(shift)) * self.precision
        kl = (self.log_std - old_std.log() + (spread - 1) / 2).sum().item()
        return kl, Gradient(shift.mul_(self.precision / len(shift)), 1 - spread)
