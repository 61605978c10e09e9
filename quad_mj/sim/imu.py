"""The IMU's noise. MuJoCo's own `noise` attribute adds none."""

import numba
import numpy as np

from quad_mj.settings import Imu, World


class NoisyImu:
    """Bias and Gaussian noise on the gyro, each craft with its own, and on the accelerometer."""

    def __init__(self, imu: Imu, world: World, count: int, rng: np.random.Generator) -> None:
        self.imu, self.world, self.rng = imu, world, rng
        self.bias = np.zeros((count, 3))  # rad/s
        self.deviation = np.zeros((count, 3))

    def draw(self, ids: np.ndarray) -> None:
        extra_bias = self.world.gyro_bias_deg_s * self.rng.uniform(-1, 1, (len(ids), 3))
        extra_noise = self.world.gyro_noise_deg_s * self.rng.random((len(ids), 1))
        self.bias[ids] = np.radians(self.imu.gyro_mean_deg_s + extra_bias)
        self.deviation[ids] = np.radians(self.imu.gyro_std_deg_s + extra_noise)

    def read_gyro(self, rate: np.ndarray, gyro: np.ndarray) -> None:
        """Fill `gyro` with a reading of the true `rate`."""
        self.rng.standard_normal(out=gyro)
        _measure(rate, self.bias, self.deviation, gyro)

    def read_accelerometer(self, specific_force: np.ndarray) -> np.ndarray:
        return self.rng.normal(specific_force, self.imu.accelerometer_std_m_s2)


@numba.njit(cache=True)
def _measure(rate: np.ndarray, bias: np.ndarray, deviation: np.ndarray, noise: np.ndarray) -> None:
    for n in range(len(rate)):
        for a in range(3):
            noise[n, a] = rate[n, a] + bias[n, a] + deviation[n, a] * noise[n, a]
