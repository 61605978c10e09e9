"""Air that changes in flight: the world's gusts, and the rough air that shakes an airframe."""

import numpy as np
from mujoco.batch import Batch

from quad_mj.sim.crafts import Crafts

GUST_TIME_S = 1.0
ROUGH_AIR_TIME_S = 0.05


def gusted(wind: np.ndarray, mean: np.ndarray, noise: np.ndarray, dt: float) -> np.ndarray:
    """The wind after `dt`. In time it varies about its mean as much as the white `noise` does."""
    pull = dt / GUST_TIME_S
    return wind + pull * (mean - wind) + np.sqrt(2 * pull) * noise


def roughened(last: np.ndarray, noise: np.ndarray, dt: float) -> np.ndarray:
    """The rough air after `dt`. In time it varies about zero as much as the white `noise` does."""
    kept = np.exp(-dt / ROUGH_AIR_TIME_S)
    return kept * last + np.sqrt(1 - kept**2) * noise


class Turbulence:
    """Two Ornstein-Uhlenbeck processes for each craft: its wind, and a torque in body axes."""

    def __init__(
        self, batch: Batch, crafts: Crafts, gust_m_s: float, rng: np.random.Generator
    ) -> None:
        self.crafts, self.gust_m_s, self.rng, self.is_rough = crafts, gust_m_s, rng, False
        self.wind = batch.expand("opt.wind") if gust_m_s else np.zeros((0, 3))
        self.torque = batch.bind("qfrc_applied")[:, -3:]
        self._shared = np.full(batch.nsim, -1)  # which shared craft each entry is, if any
        self._shared_count, self._shared_rng = 0, self.rng

    def start(self, ids: np.ndarray, distinct: int | None) -> None:
        """With `distinct`, entries that are the same craft meet the same air."""
        self._shared[ids] = np.arange(len(ids)) % distinct if distinct else -1
        if distinct:  # a stream of its own, since the gyro's draws depend on the size of the batch
            self._shared_rng = np.random.default_rng(self.rng.integers(2**63))
        self._shared_count = int(self._shared.max()) + 1
        if self.gust_m_s:
            self.wind[ids] = self.crafts.wind[ids]
        if self.is_rough:
            self.torque[ids] = self._torque_noise()[ids]

    def blow(self, dt: float) -> None:
        if self.gust_m_s:
            self.wind[:] = gusted(self.wind, self.crafts.wind, self.gust_m_s * self._noise(), dt)
        if self.is_rough:
            self.torque[:] = roughened(self.torque, self._torque_noise(), dt)

    def _torque_noise(self) -> np.ndarray:
        return np.einsum("nij,nj->ni", self.crafts.inertia, self.crafts.rough_air * self._noise())

    def _noise(self) -> np.ndarray:
        noise = self.rng.standard_normal(self.torque.shape)
        if not self._shared_count:
            return noise
        shared = self._shared_rng.standard_normal((self._shared_count, 3))[self._shared]
        return np.where(self._shared[:, None] < 0, noise, shared)
