"""The imperfect world: crafts drawn about their nominal numbers, and the air that they meet."""

from collections.abc import Callable
from typing import cast

import numpy as np
from mujoco.batch import Batch

from quad_mj.sim.airframe.nominal import Airframe
from quad_mj.sim.conditions import Imu, World
from quad_mj.sim.crafts import Crafts

AIR_DENSITY = 1.2  # kg/m³
GUST_TIME_S = 1.0
ROUGH_AIR_TIME_S = 0.05


class Imperfections:
    """The spreads of `World`. The order of the draws fixes the benchmarks' crafts, so keep it."""

    def __init__(
        self, world: World, imu: Imu, airframe: Airframe, axes: np.ndarray, dt: float, pinned: bool
    ) -> None:
        """`axes` are the airframe's principal ones, as columns, and `dt` is a step of physics."""
        self.world, self.imu, self.axes, self.dt, self.pinned = world, imu, axes, dt, pinned
        self.thrust_axes = airframe.rotor_axis / airframe.rotor_axis[:, 2:]
        self.rng, self.estimate_rng = np.random.default_rng(), np.random.default_rng()
        # A model for gradients may change what was drawn. It is given that, and the nominal.
        self.harden: Callable[[Crafts, Crafts, Imperfections], None] | None = None

    def draw(self, nominal: Crafts, distinct: int | None) -> Crafts:
        """With `distinct`, only so many sets of imperfections are drawn, and dealt out in turn."""
        crafts, count = nominal[:], distinct or len(nominal)
        dealt = np.arange(len(nominal)) % count

        def even(low: float, high: float, *shape: int) -> np.ndarray:
            return self.rng.uniform(low, high, (count, *shape))[dealt]

        def on_level_disc(radius: float) -> np.ndarray:
            size, angle = radius * np.sqrt(even(0, 1)), even(0, 2 * np.pi)
            return np.column_stack([size * np.cos(angle), size * np.sin(angle), 0 * size])

        if (world := self.world).rotor_drag_1_s and not self.pinned:
            aside = np.random.Generator(cast(np.random.PCG64, self.rng.bit_generator).jumped(3))
            per_s = aside.uniform(0, world.rotor_drag_1_s, (count, 1))[dealt]  # moves no other draw
            crafts.rotor_drag += per_s * crafts.mass / (4 * crafts.hover_speed)
        if world.mass or not self.pinned:
            crafts.mass *= even(1 - world.mass, 1 + world.mass, 1)
        if world.inertia:
            crafts.inertia = self.scaled(crafts, even(1 - world.inertia, 1 + world.inertia, 3))
            crafts.rough_air *= nominal.inertia.diagonal(0, 1, 2) / crafts.inertia.diagonal(0, 1, 2)
        if world.battery:  # a weaker one turns the rotors more slowly
            pace = ((1 - even(0, world.battery, 1)) ** crafts.speed_curve)[..., None]
            crafts.wrench *= pace**2
            crafts.rotor_momentum *= pace
        if world.rotor or world.cog_m or world.battery:
            crafts.wrench *= even(1 - world.rotor, 1 + world.rotor, 1, 4)
            # The origin stays at the centre of gravity, so a shift is a lever under every rotor.
            forces = crafts.wrench[:, 0, :, None] * self.thrust_axes
            crafts.wrench[:, 1:] -= np.cross(on_level_disc(world.cog_m)[:, None], forces).mT
        if (world.rotor_inertia or world.battery) and crafts.rotor_momentum.any():
            crafts.rotor_momentum *= (1 + world.rotor_inertia) ** even(-1, 1, 1, 1)
        if world.lag:
            slower = even(1 - world.lag, 1 + world.lag, 1)
            crafts.lag, crafts.lag_down = slower * crafts.lag, slower * crafts.lag_down
        if world.delay_s:  # in whole steps; for comparisons, the same time at every step size
            most = world.delay_s / self.dt
            if distinct:
                crafts.delay += self.dt * np.round(even(0, most, 1))
            else:
                crafts.delay += self.dt * self.rng.integers(0, round(most) + 1, (count, 1))
        if world.drag:
            crafts.air_density = AIR_DENSITY * even(0, world.drag, 1)
        if world.wind_m_s or world.gust_m_s:
            crafts.wind += on_level_disc(world.wind_m_s)

        imu, bias = self.imu, world.gyro_bias_deg_s * even(-1, 1, 3)
        crafts.gyro_bias += np.radians(imu.gyro_mean_deg_s + bias)
        crafts.gyro_deviation += np.radians(imu.gyro_std_deg_s + even(0, world.gyro_noise_deg_s, 1))
        crafts.accel_deviation += imu.accelerometer_std_m_s2
        if world.vibration:
            crafts.vibration *= even(1, 1 + world.vibration, 1)
        if world.estimate_delay_s:
            late = self.estimate_rng.uniform(0, world.estimate_delay_s, (count, 1))
            crafts.lateness += late[dealt]
        if self.harden:
            self.harden(crafts, nominal, self)
        return crafts

    def scaled(self, crafts: Crafts, factors: np.ndarray) -> np.ndarray:
        """Their inertia, with its moments scaled as far as no one exceeds the other two's sum."""
        moments = factors * moments_about(self.axes, crafts.inertia)
        moments = np.minimum(moments, moments.sum(axis=1, keepdims=True) - moments)
        return (self.axes * moments[:, None]) @ self.axes.T


def moments_about(axes: np.ndarray, inertia: np.ndarray) -> np.ndarray:
    """(n, 3), from (n, 3, 3). `axes` are columns."""
    return ((inertia @ axes) * axes).sum(axis=1)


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
            gusts = self.gust_m_s * self.crafts.gustiness * self._noise()
            self.wind[:] = gusted(self.wind, self.crafts.wind, gusts, dt)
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
