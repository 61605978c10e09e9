"""What a craft senses: its IMU's noise, of which MuJoCo adds none, and a late state estimate."""

import math

import numpy as np

from quad_mj.common.kernel import kernel
from quad_mj.sim.arrays import cross, dot, joined, norm
from quad_mj.sim.conditions import World
from quad_mj.sim.crafts import Crafts

READINGS_PER_DRAW = 8192  # compiled draws are over twice as fast, but each call is dear
NOISE_HOLD_S = 0.01  # so that a faster controller cannot average more of it away
Rows = np.ndarray  # one for each craft
Motion = tuple[Rows, Rows, Rows]  # the live position, velocity and attitude


class NoisyImu:
    """Bias and Gaussian noise on the gyro and the accelerometer, each craft with its own."""

    def __init__(self, crafts: Crafts, rng: np.random.Generator) -> None:
        self.crafts, self.rng, count = crafts, rng, len(crafts)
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
        biased = specific_force + self.crafts.accel_bias
        return self.accelerometer_rng.normal(biased, self.crafts.accel_deviation)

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
    rate: Rows, bias: Rows, std: Rows, vibration: Rows, speed: Rows, noise: Rows, out: Rows
) -> None:
    """The vibration is independent of the gyro's own noise, and grows with rotor speed."""
    for n in range(len(rate)):
        variance = 0.0
        for rotor in range(4):
            variance += (vibration[n, 0] * speed[n, rotor]) ** 2 / 4
        for a in range(3):
            size = np.sqrt(std[n, a] ** 2 + variance) if variance else std[n, a]
            out[n, a] = rate[n, a] + bias[n, a] + size * noise[n, a]


def deviations(world: World) -> np.ndarray:
    """(9,): of the noise on position, velocity and attitude."""
    sizes = world.position_noise_m, world.velocity_noise_m_s, np.radians(world.attitude_noise_deg)
    return np.repeat(sizes, 3)


def with_noise(motion: np.ndarray, noise: np.ndarray) -> dict[str, np.ndarray]:
    """`motion` is position, velocity and attitude side by side."""
    pos, vel, w, axis = motion[:, :3], motion[:, 3:6], motion[:, 6:7], motion[:, 7:]
    pos_noise, vel_noise, turn = noise[:, :3], noise[:, 3:6], noise[:, 6:]
    quat = joined(w - dot(axis, turn)[:, None] / 2, axis + (w * turn + cross(axis, turn)) / 2)
    return {"pos": pos + pos_noise, "vel": vel + vel_noise, "quat": quat / norm(quat)[:, None]}


class StateEstimate:
    """Position, velocity and attitude as a real estimator gives them: late, and with noise.

    It has a random stream of its own, so the crafts and their air are the same without it.
    """

    def __init__(
        self, world: World, crafts: Crafts, motion: Motion, dt: float, rng: np.random.Generator
    ) -> None:
        self.crafts, self.motion, self.dt, self.rng = crafts, motion, dt, rng
        depth = math.ceil(world.estimate_delay_s / dt) + 2
        self.history = np.zeros((depth, len(crafts), 10))  # a ring of true states
        self.history[..., 6] = 1
        self.noise = np.zeros((len(crafts), 9), order="F")
        self.deviation, self.counters = deviations(world), {"tick": 0}

    def start(self, ids: np.ndarray) -> None:
        """Once these crafts are in place. They have come there at their present velocity."""
        (_, vel, _), depth = self.motion, len(self.history)
        self.noise[ids] = self.deviation * self.rng.standard_normal((len(ids), 9))
        age = self.dt * ((self.counters["tick"] - np.arange(depth)) % depth)
        self.history[:, ids] = np.hstack(self.motion)[ids]
        self.history[:, ids, :3] -= age[:, None, None] * vel[ids]

    def advance(self) -> None:
        """After each step of the simulator."""
        self.counters["tick"] = tick = self.counters["tick"] + 1
        self.history[tick % len(self.history)] = np.hstack(self.motion)
        if tick % max(round(NOISE_HOLD_S / self.dt), 1) == 0:
            self.noise[:] = self.deviation * self.rng.standard_normal(self.noise.shape)

    def read(self) -> dict[str, np.ndarray]:
        """Between two ticks the state is interpolated, so lateness is the same at every rate."""
        ticks_late = self.crafts.lateness[:, 0] / self.dt
        whole, crafts = ticks_late.astype(int), np.arange(len(self.crafts))
        newer, older = (
            self.history[(self.counters["tick"] - whole - k) % len(self.history), crafts]
            for k in (0, 1)
        )
        late = np.asfortranarray(newer + (ticks_late - whole)[:, None] * (older - newer))
        return with_noise(late, self.crafts.estimate_noise * self.noise)

    def state(self) -> dict[str, object]:
        return {"history": self.history, "noise": self.noise, "counters": self.counters}
