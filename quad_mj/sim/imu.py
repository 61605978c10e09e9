"""The IMU's noise. MuJoCo's own `noise` attribute adds none."""

import numpy as np

from quad_mj.kernel import kernel
from quad_mj.sim.airframe import Airframe
from quad_mj.sim.conditions import Imu, World

READINGS_PER_DRAW = 8192  # compiled draws are over twice as fast, but each call is dear


class NoisyImu:
    """Bias and Gaussian noise on the gyro, each craft with its own, and on the accelerometer."""

    def __init__(
        self, imu: Imu, world: World, airframe: Airframe, count: int, rng: np.random.Generator
    ) -> None:
        self.imu, self.world, self.rng = imu, world, rng
        self.accelerometer_rng = np.random.default_rng()  # so that reading it changes no flight
        self._vibration = airframe.gyro_noise / airframe.hover_speed  # at full rotor speed
        self.vibration = np.full(count, self._vibration)
        self.bias = np.zeros((count, 3))  # rad/s
        self.deviation = np.zeros((count, 3))
        self._noise = np.zeros((max(READINGS_PER_DRAW // max(count, 32), 1), count, 3))
        self._counters = {"used": len(self._noise)}

    def draw(self, ids: np.ndarray, crafts: int | None) -> None:
        n = crafts or len(ids)
        dealt = np.arange(len(ids)) % n
        extra_bias = self.world.gyro_bias_deg_s * self.rng.uniform(-1, 1, (n, 3))[dealt]
        extra_noise = self.world.gyro_noise_deg_s * self.rng.random((n, 1))[dealt]
        self.bias[ids] = np.radians(self.imu.gyro_mean_deg_s + extra_bias)
        self.deviation[ids] = np.radians(self.imu.gyro_std_deg_s + extra_noise)
        if self.world.vibration:
            more = self.world.vibration * self.rng.random(n)[dealt]
            self.vibration[ids] = self._vibration * (1 + more)

    def read_gyro(self, rate: np.ndarray, rotor_speed: np.ndarray, gyro: np.ndarray) -> None:
        """Fill `gyro` with a reading of the true `rate`."""
        if self._counters["used"] == len(self._noise):
            _draw_normal(self.rng, self._noise.reshape(-1))
            self._counters["used"] = 0
        deviation = self.deviation
        if self._vibration:
            deviation = _with_vibration(deviation, self.vibration, rotor_speed)
        _measure(rate, self.bias, deviation, self._noise[self._counters["used"]], gyro)
        self._counters["used"] += 1

    def read_accelerometer(self, specific_force: np.ndarray) -> np.ndarray:
        return self.accelerometer_rng.normal(specific_force, self.imu.accelerometer_std_m_s2)

    def reseeded(self) -> None:
        """Drop the noise that was drawn ahead, and start the accelerometer's own stream anew."""
        self.accelerometer_rng.bit_generator.state = self.rng.bit_generator.jumped().state  # type: ignore[attr-defined]
        self._counters["used"] = len(self._noise)

    def state(self) -> dict[str, object]:
        arrays = {"bias": self.bias, "deviation": self.deviation, "noise": self._noise}
        arrays |= {"vibration": self.vibration} if self.world.vibration else {}
        return {**arrays, "counters": self._counters}


@kernel
def _draw_normal(rng: np.random.Generator, out: np.ndarray) -> None:
    for i in range(len(out)):
        out[i] = rng.standard_normal()


@kernel
def _with_vibration(deviation: np.ndarray, vibration: np.ndarray, speed: np.ndarray) -> np.ndarray:
    """The deviation together with that of independent noise, which grows with rotor speed."""
    total = np.empty_like(deviation)
    for n in range(len(speed)):
        variance = 0.0
        for rotor in range(4):
            variance += (vibration[n] * speed[n, rotor]) ** 2 / 4
        for a in range(3):
            total[n, a] = np.sqrt(deviation[n, a] ** 2 + variance)
    return total


@kernel
def _measure(
    rate: np.ndarray, bias: np.ndarray, deviation: np.ndarray, noise: np.ndarray, out: np.ndarray
) -> None:
    for n in range(len(rate)):
        for a in range(3):
            out[n, a] = rate[n, a] + bias[n, a] + deviation[n, a] * noise[n, a]
