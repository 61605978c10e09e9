"""Least squares with instrumental variables, for data from inside a feedback loop.

A flight controller answers every gust and every bit of gyro noise, so its commands correlate with
a model's errors, and plain least squares drifts towards the controller's own inverse. Here only
the part of the errors counts that lines up with instruments: signals, such as the pilot's sticks,
that move the craft but owe nothing to the gusts.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import linalg, optimize, signal

from quad_mj.logs.fit.motion import DT, block_means

CLUSTER_S = 0.5  # errors this far apart are taken as independent
REWEIGHTINGS = 3
ROW_WEIGHT = 0.5  # against the priors: below 1, since neighbouring rows are not independent


class Channel:
    """How one signal's errors count, on the chosen steps.

    So many `steps` are averaged into one row. Without `instruments`, (rows, ·), it is plain least
    squares.
    """

    def __init__(
        self, chosen: np.ndarray, steps: int, band_hz: Any = None, instruments: Any = None
    ) -> None:
        self.steps, self.rows, self.scale = steps, block_means(chosen, steps) == 1, 1.0
        self.band = band_hz and signal.butter(1, band_hz, "band", fs=1 / (DT * steps), output="sos")
        self.basis = None if instruments is None else linalg.orth(self._filtered(instruments))

    def __call__(self, errors: np.ndarray) -> np.ndarray:
        """What is to be made small."""
        residuals = self._residuals(errors)
        return residuals if self.basis is None else residuals @ self.basis

    def normalise(self, errors: np.ndarray) -> None:
        self.scale *= ROW_WEIGHT / np.sqrt(np.mean(self._residuals(errors) ** 2) + 1e-18)

    def gradients(self, errors: np.ndarray, jacobian: np.ndarray) -> np.ndarray:
        """(clusters, parameters): each stretch of time's part in the gradient of the cost."""
        by_row = jacobian if self.basis is None else self.basis @ jacobian
        cluster = (np.flatnonzero(self.rows) * self.steps * DT / CLUSTER_S).astype(int)
        total = np.zeros((int(len(errors) * DT / CLUSTER_S) + 1, jacobian.shape[1]))
        np.add.at(total, cluster, by_row * self._residuals(errors)[:, None])
        return total

    def _residuals(self, errors: np.ndarray) -> np.ndarray:
        return self.scale * self._filtered(block_means(errors, self.steps))

    def _filtered(self, rows: np.ndarray) -> np.ndarray:
        if self.band is not None:  # what is not chosen must not ring into what is
            rows = signal.sosfilt(self.band, rows.T * self.rows).T
        return rows[self.rows]


def solve(
    errors: Callable[[np.ndarray], list[np.ndarray]], channels: list[Channel], bounds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The parameters that best fit the chosen steps, and their covariance.

    `errors` gives an array (k,) for each channel. Each parameter has a standard normal prior.
    """

    def parts(x: np.ndarray) -> list[np.ndarray]:
        return [*(channel(error) for channel, error in zip(channels, errors(x), strict=True)), x]

    x = np.clip(0, bounds[0], bounds[1])
    for _ in range(REWEIGHTINGS):
        for channel, error in zip(channels, errors(x), strict=True):
            channel.normalise(error)
        found = optimize.least_squares(
            lambda x: np.concatenate(parts(x)), x, bounds=bounds, ftol=1e-4, max_nfev=12
        )
        x = found.x
    *jacobians, _ = np.split(found.jac, np.cumsum([len(part) for part in parts(x)[:-1]]))
    gradients = np.sum(list(map(Channel.gradients, channels, errors(x), jacobians)), axis=0)
    bread = np.linalg.inv(found.jac.T @ found.jac)  # of Huber's sandwich
    return x, bread @ (gradients.T @ gradients + np.eye(len(x))) @ bread
