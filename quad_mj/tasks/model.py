"""A craft's rotors, turning and gyro on the equations of `dynamics`, for gradients.

Each task's model adds the rest, and a test holds it to MuJoCo. The advance ratio is left out.
"""

import math
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from quad_mj.control.part import Part, Shapes
from quad_mj.sim import dynamics
from quad_mj.sim.arrays import clamp, cross, joined, transform
from quad_mj.sim.conditions import Imu, World
from quad_mj.sim.turbulence import ROUGH_AIR_TIME_S
from quad_mj.sim.world import on_level_disc

Named = dict[str, np.ndarray]
STRAINED_SHARE = 0.1
LEAST_THROTTLE = 1e-4  # the speed curve is infinitely steep at zero


@dataclass
class Model(Part):
    """`craft` holds what is drawn once for a flight, and `given` what comes anew at each tick."""

    dt: float
    imu: Imu
    world: World
    gain_margin: float = 1.0  # some crafts are nominal, but answer this much more strongly

    def __post_init__(self) -> None:
        self.depth = math.ceil((self.airframe.delay + self.world.delay_s) / self.dt) + 1

    def shapes(self) -> Shapes:
        rates = dict.fromkeys(("rate", "gyro", "rough_air"), (3,))
        return rates | {"speed": (4,), "sent": (4 * self.depth,)}  # the newest throttles first

    def draw_crafts(self, rng: np.random.Generator, count: int) -> Named:
        """With the spreads that `Imperfections` and `NoisyImu` give the simulator's crafts."""
        frame, world, imu = self.airframe, self.world, self.imu

        def even(width: int, low: float = -1) -> np.ndarray:
            return rng.uniform(low, 1, (count, width))

        is_strained = (even(1, 0) < STRAINED_SHARE) & (self.gain_margin > 1)
        varies = ~is_strained
        pace = (1 - varies * world.battery * even(1, 0)) ** frame.speed_curve
        later = rng.integers(0, round(world.delay_s / self.dt), (count, 1), endpoint=True)
        late = frame.delay / self.dt + varies * later
        return {
            "inertia": np.where(varies, 1 + world.inertia * even(3), 1 / self.gain_margin),
            "strength": pace * np.sqrt(1 + world.rotor * even(4)),
            "momentum": pace * (1 + world.rotor_inertia) ** np.where(varies, even(1), 0.3),
            "lag": 1 + varies * world.lag * even(1),
            "arriving": np.maximum(1 - abs(np.arange(self.depth) - late), 0),
            "cog": on_level_disc(rng, world.cog_m, count),
            "bias": np.radians(imu.gyro_mean_deg_s + world.gyro_bias_deg_s * even(3)),
            "noise": np.radians(imu.gyro_std_deg_s + world.gyro_noise_deg_s * even(1, 0)),
            "vibration": frame.gyro_noise / frame.hover_speed * (1 + world.vibration * even(1, 0)),
        }

    @staticmethod
    def draw_noises(rng: np.random.Generator, shape: tuple[int, ...]) -> Named:
        return {name: rng.standard_normal(shape) for name in ("gyro_noise", "air_noise")}

    def step(self, throttle: np.ndarray, craft: SimpleNamespace, given: SimpleNamespace) -> None:
        frame, state, dt = self.airframe, self.state, self.dt
        state.sent = joined(clamp(throttle, LEAST_THROTTLE, 1.0), state.sent[:, :-4])
        arriving = (craft.arriving[..., None] * state.sent.reshape(-1, self.depth, 4)).sum(axis=1)
        speed = dynamics.next_speed(frame, state.speed, arriving, dt / craft.lag)
        kept = math.exp(-dt / ROUGH_AIR_TIME_S)
        fresh = math.sqrt(1 - kept**2) * frame.rough_air * given.air_noise
        state.rough_air = kept * state.rough_air + fresh
        state.rate = state.rate + dt * self._acceleration(craft, (speed - state.speed) / dt)
        state.speed = speed

        variance = craft.noise**2 + craft.vibration**2 * (speed * speed).mean(axis=1)[:, None]
        raw = state.rate + craft.bias + np.sqrt(variance + 1e-20) * given.gyro_noise
        state.gyro = dynamics.filtered_gyro(frame, state.gyro, raw, dt)

    def _acceleration(self, craft: SimpleNamespace, speed_slope: np.ndarray) -> np.ndarray:
        frame, state = self.airframe, self.state
        strength = craft.strength * state.speed
        thrust = transform(frame.wrench[:1], strength * strength) * np.array([0.0, 0, 1])
        more_momentum = (craft.inertia - 1) * transform(frame.inertia, state.rate)
        torque = cross(thrust, craft.cog) + cross(more_momentum, state.rate)
        nominal = (
            dynamics.rotor_angular_acceleration(frame, strength)
            + dynamics.rotor_reaction(frame, craft.momentum * speed_slope)
            + dynamics.gyroscopic_acceleration(frame, state.rate, craft.momentum * state.speed)
            + transform(frame.inverse_inertia, torque)
        )
        return (nominal + state.rough_air) / craft.inertia
