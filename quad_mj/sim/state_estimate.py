"""Position, velocity and attitude as a real estimator gives them: late, and with noise."""

import math

import numpy as np

from quad_mj.sim.arrays import cross, dot, joined, norm
from quad_mj.sim.conditions import World
from quad_mj.sim.simulator import Simulator

NOISE_HOLD_S = 0.01  # so that a faster controller cannot average more of it away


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
    """It has a random stream of its own, so the crafts and their air are the same without it."""

    def __init__(self, sim: Simulator, world: World) -> None:
        self.sim, self.world, self.rng = sim, world, sim.imperfections.estimate_rng
        depth = math.ceil(world.estimate_delay_s / sim.dt) + 2
        self.history = np.zeros((depth, sim.count, 10))  # a ring of true states
        self.history[..., 6] = 1
        self.noise = np.zeros((sim.count, 9), order="F")
        self.counters = {"tick": 0}
        self.deviation = deviations(world)

    def start(self, ids: np.ndarray) -> None:
        """Once these crafts are in place. They have come there at their present velocity."""
        sim, depth = self.sim, len(self.history)
        self.noise[ids] = self.deviation * self.rng.standard_normal((len(ids), 9))
        age = sim.dt * ((self.counters["tick"] - np.arange(depth)) % depth)
        self.history[:, ids] = self._truth()[ids]
        self.history[:, ids, :3] -= age[:, None, None] * sim.vel[ids]

    def advance(self) -> None:
        """After each step of the simulator."""
        self.counters["tick"] = tick = self.counters["tick"] + 1
        self.history[tick % len(self.history)] = self._truth()
        if tick % max(round(NOISE_HOLD_S / self.sim.dt), 1) == 0:
            self.noise[:] = self.deviation * self.rng.standard_normal(self.noise.shape)

    def read(self) -> dict[str, np.ndarray]:
        """Between two ticks the state is interpolated, so lateness is the same at every rate."""
        ticks_late = self.sim.crafts.lateness[:, 0] / self.sim.dt
        whole, crafts = ticks_late.astype(int), np.arange(self.sim.count)
        newer, older = (
            self.history[(self.counters["tick"] - whole - k) % len(self.history), crafts]
            for k in (0, 1)
        )
        late = np.asfortranarray(newer + (ticks_late - whole)[:, None] * (older - newer))
        return with_noise(late, self.noise)

    def state(self) -> dict[str, object]:
        return {"history": self.history, "noise": self.noise, "counters": self.counters}

    def _truth(self) -> np.ndarray:
        return np.hstack([self.sim.pos, self.sim.vel, self.sim.quat])
