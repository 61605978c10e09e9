"""Air that changes in flight: the world's gusts, and the rough air that shakes an airframe."""

import numpy as np
from mujoco.batch import Batch

from quad_mj.sim.airframe import Airframe
from quad_mj.sim.world import Imperfections

GUST_TIME_S = 1.0
ROUGH_AIR_TIME_S = 0.05


def gusted(wind: np.ndarray, mean: np.ndarray, noise: np.ndarray, dt: float) -> np.ndarray:
    """The wind after `dt`. In time it varies about its mean as much as the white `noise` does."""
    pull = dt / GUST_TIME_S
    return wind + pull * (mean - wind) + np.sqrt(2 * pull) * noise


class Turbulence:
    """Two Ornstein-Uhlenbeck processes for each craft: its wind, and a torque in body axes."""

    def __init__(self, batch: Batch, airframe: Airframe, imperfections: Imperfections) -> None:
        self.imperfections, self.rng = imperfections, imperfections.rng
        self.gust_m_s = imperfections.world.gust_m_s
        self.is_rough = bool(airframe.rough_air.any())
        self.torque = batch.bind("qfrc_applied")[:, -3:]
        self._torque_scale = (airframe.inertia * airframe.rough_air).T
        self._shared = np.full(batch.nsim, -1)  # which shared craft each entry is, if any
        self._shared_count, self._shared_rng = 0, self.rng

    def start(self, ids: np.ndarray, crafts: int | None) -> None:
        """With `crafts`, entries that are the same craft meet the same air."""
        self._shared[ids] = np.arange(len(ids)) % crafts if crafts else -1
        if crafts:  # a stream of its own, since the gyro's draws depend on the size of the batch
            self._shared_rng = np.random.default_rng(self.rng.integers(2**63))
        self._shared_count = int(self._shared.max()) + 1
        if self.is_rough:
            self.torque[ids] = self._noise()[ids] @ self._torque_scale

    def calm(self) -> None:
        """No more rough air, so that all that is left is the controller's doing."""
        self.is_rough, self.torque[:] = False, 0

    def blow(self, dt: float) -> None:
        if self.gust_m_s:
            wind, mean = self.imperfections.fields["opt.wind"], self.imperfections.mean_wind
            wind[:] = gusted(wind, mean, self.gust_m_s * self._noise(), dt)
        if self.is_rough:
            kept = np.exp(-dt / ROUGH_AIR_TIME_S)
            fresh = self._noise() @ (np.sqrt(1 - kept**2) * self._torque_scale)
            self.torque[:] = kept * self.torque + fresh

    def _noise(self) -> np.ndarray:
        noise = self.rng.standard_normal(self.torque.shape)
        if not self._shared_count:
            return noise
        shared = self._shared_rng.standard_normal((self._shared_count, 3))[self._shared]
        return np.where(self._shared[:, None] < 0, noise, shared)
