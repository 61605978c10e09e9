"""Short flights with their own sticks, throttle and air, on which tunes are compared."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import lfilter

from quad_mj.analysis.metrics import chatter
from quad_mj.control.betaflight.controller import Betaflight
from quad_mj.sim.airframe.fit_record import Excerpts
from quad_mj.sim.airframe.nominal import Airframe
from quad_mj.sim.conditions import Conditions
from quad_mj.sim.turbulence import ROUGH_AIR_TIME_S
from quad_mj.tasks.fleet import fly
from quad_mj.tasks.rate import pilot
from quad_mj.tasks.rate.commands import Commands
from quad_mj.tasks.rate.fleet import SAMPLE_S, RateFleet

LENGTH_MS = round((Excerpts.STEPS - 1) * Excerpts.dt / SAMPLE_S)
LEAD_IN_MS = 200  # is not scored: a controller that starts in mid-flight has empty filters


class Scores(NamedTuple):
    error: np.ndarray  # (tunes, stretches, 3): the MAE, in deg/s
    chatter: np.ndarray  # (tunes, 3): of each axis's part of the mix
    motor_chatter: np.ndarray  # (tunes,)


class ShakenFleet(RateFleet):
    """Given torques take the place of the airframe's rough air."""

    torques: np.ndarray  # (count, ms, 3)

    def step(self, throttle: np.ndarray) -> None:
        self.sim.turbulence.torque[:] = self.torques[:, self.tick[0]]
        super().step(throttle)


@dataclass(frozen=True)
class Stretches:
    setpoint: np.ndarray  # (n, LENGTH_MS, 3), in rad/s
    collective: np.ndarray  # (n, LENGTH_MS)
    air: np.ndarray  # (n, LENGTH_MS, 3): angular acceleration that the rotors do not cause

    @classmethod
    def logged(cls, excerpts: Excerpts) -> Self:
        knots, times = excerpts.dt * np.arange(excerpts.STEPS), SAMPLE_S * np.arange(LENGTH_MS)
        return cls(*(CubicSpline(knots, x, axis=1)(times) for x in vars(excerpts).values()))

    @classmethod
    def made_up(cls, rng: np.random.Generator, count: int, airframe: Airframe) -> Self:
        sticks = pilot.draw(rng, count, airframe)
        setpoint, collective = (
            np.asarray(x)[:, :LENGTH_MS] for x in (sticks.setpoint, sticks.collective)
        )
        return cls(setpoint, collective, 0 * setpoint).in_rough_air(rng, airframe)

    def in_rough_air(self, rng: np.random.Generator, airframe: Airframe) -> Self:
        kept, noise = np.exp(-SAMPLE_S / ROUGH_AIR_TIME_S), rng.standard_normal(self.air.shape)
        air = lfilter([np.sqrt(1 - kept**2)], [1, -kept], noise, axis=1)
        return replace(self, air=air * airframe.rough_air)

    def __len__(self) -> int:
        return len(self.air)

    def __getitem__(self, chosen: Any) -> Self:
        return type(self)(*(x[chosen] for x in vars(self).values()))

    def scores(self, tunes: Betaflight, conditions: Conditions, seed: int) -> Scores:
        """Each row of gains flies every stretch, and meets the same drawn crafts."""
        count, airframe, collective = len(tunes.gains), conditions.airframe, self.collective.copy()
        collective[:, 0] = np.maximum(collective[:, 0], airframe.hover_throttle)  # it has taken off
        times = np.tile(np.arange(float(LENGTH_MS)), (len(self), 1))
        commands = Commands(times, self.setpoint, collective, LENGTH_MS).repeated(count)
        controller = replace(tunes, gains=tunes.gains.repeat(len(self), axis=0))
        fleet = ShakenFleet.on(commands, controller, conditions, seed, distinct=len(self))
        fleet.sim.calm()
        fleet.torques = np.tile(self.air @ airframe.inertia, (count, 1, 1))
        fleet.sim.rate[:] = fleet.setpoint
        flight = fly(fleet, controller, ("rate", "setpoint", "throttle"), SAMPLE_S)
        rate, setpoint, throttle = (
            flight[name][LEAD_IN_MS:].reshape(LENGTH_MS - LEAD_IN_MS, count, len(self), -1)
            for name in ("rate", "setpoint", "throttle")
        )
        bias, change = fleet.gyro_bias.reshape(rate.shape[1:]), np.diff(throttle, axis=0)
        return Scores(
            np.degrees(abs(rate + bias - setpoint).mean(axis=0)),
            abs(change @ airframe.mixer_signs / 4).mean(axis=(0, 2)),
            chatter(throttle).mean(axis=1),
        )
