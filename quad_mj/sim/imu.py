"""The IMU's noise. MuJoCo's own `noise` attribute adds none."""

import numpy as np

from quad_mj.common.kernel import kernel
from quad_mj.sim.conditions import Imu
from quad_mj.sim.crafts import Crafts

READINGS_PER_DRAW = 8192  # compiled draws are over twice as fast, but each call is dear


class NoisyImu:
    """Bias and Gaussian noise on the gyro, each craft with its own, and on the accelerometer."""

    def __init__(self, imu: Imu, crafts: Crafts, rng: np.random.Generator) -> None:
        self.imu, self.crafts, self.rng, count = imu, crafts, rng, len(crafts)
        self.accelerometer_rng = np.random.default_rng()  # so that reading it changes no flight
        self._noise = np.zeros((max(READINGS_PER_DRAW // max(count, 32), 1), count, 3))
        self._counters = {"used": len(self._noise)}

    def read_gyro(self, rate: np.ndarray, rotor_speed: np.ndarray, gyro: np.ndarray) -> None:
        """Fill `gyro` with a reading of the true `rate`."""
        if self._counters["used"] == len(self._noise):
            _draw_normal(self.rng, self._noise.reshape(-1))
            self._counters["used"] = 0
        crafts, noise = self.crafts, self._noise[self._counters["used"]]
        shaking = crafts.vibration, rotor_speed
        _measure(rate, crafts.gyro_bias, crafts.gyro_deviation, *shaking, noise, gyro)
        self._counters["used"] += 1

    def read_accelerometer(self, specific_force: np.ndarray) -> np.ndarray:
        return self.accelerometer_rng.normal(specific_force, self.imu.accelerometer_std_m_s2)

    def reseeded(self) -> None:
        """Drop the noise that was drawn ahead, and start the accelerometer's own stream anew."""
        self.accelerometer_rng.bit_generator.state = self.rng.bit_generator.jumped().state  # type: ignore[attr-defined]
        self._counters["used"] = len(self._noise)

    def state(self) -> dict[str, object]:
        return {"noise": self._noise, "counters": self._counters}


@kernel
def _draw_normal(rng: np.random.Generator, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = rng.standard_normal()


@kernel
def _measure(
    rate: np.ndarray,
    bias: np.ndarray,
    deviation: np.ndarray,
    vibration: np.ndarray,
    speed: np.ndarray,
    noise: np.ndarray,
    out: np.ndarray,
) -> None:
    """The vibration is independent of the gyro's own noise, and grows with rotor speed."""
    for n in range(len(rate)):
        variance = 0.0
        for rotor in range(4):
            variance += (vibration[n, 0] * speed[n, rotor]) ** 2 / 4
        for a in range(3):
            size = np.sqrt(deviation[n, a] ** 2 + variance) if variance else deviation[n, a]
            out[n, a] = rate[n, a] + bias[n, a] + size * noise[n, a]
