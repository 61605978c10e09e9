"""Betaflight's mixer: from the pilot's throttle and the axes' demands to the motors' commands."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quad_mj.control.allocation import air_mode
from quad_mj.control.betaflight.tune import Options, options_of
from quad_mj.control.filters import LowPass
from quad_mj.control.part import Part, Shapes
from quad_mj.sim import dynamics
from quad_mj.sim.arrays import clamp

SAG_FILTER_HZ = 5.0


@dataclass
class Mixer(Part):
    """It has no voltmeter, so sag compensation reads the airframe's model of its battery."""

    state_shapes: ClassVar[Shapes] = {"voltage_gain": (1,)}  # over that at hover, as a share

    dt: float
    tune: Options

    def __post_init__(self) -> None:
        self.voltage_filter = LowPass(self.airframe, self.dt, 1)
        self.hover_voltage = dynamics.voltage(self.airframe, np.r_[self.airframe.hover_throttle])
        self.lowest, self.highest = self.tune.motor_range()

    def throttle(self, collective: np.ndarray) -> np.ndarray:
        """(n, 1): the pilot's."""
        return clamp((collective[:, None] - self.lowest) / (self.highest - self.lowest), 0.0, 1.0)

    def __call__(self, throttle: np.ndarray, demand: np.ndarray) -> np.ndarray:
        tune, lowest, highest = self.tune, self.lowest, self.highest
        if tune.vbat_sag_compensation:
            _, highest = tune.motor_range(1 + self.state.voltage_gain)
        # A dynamic idle holds the slowest motor up, but takes nothing from the range.
        floor = (tune.idle - lowest) / (self.highest - lowest)
        base = (compensated(tune, throttle[:, 0]) - floor) / (1 - floor)
        mixed, _ = air_mode(self.airframe, base, demand / (1 - floor))
        motors = lowest + (highest - lowest) * linearised(tune, floor + (1 - floor) * mixed)
        if tune.vbat_sag_compensation:
            gain = dynamics.voltage(self.airframe, motors) / self.hover_voltage - 1
            self.state.voltage_gain = self.voltage_filter(gain, SAG_FILTER_HZ)
        return motors


def linearised(tune: Options, mixed: np.ndarray) -> np.ndarray:
    """`thrust_linear` lifts the slower motors, and with them the loop's gain."""
    if not (amount := tune.thrust_linear / 100):
        return mixed
    if tune.release < 4.3:  # the inverse of `compensated`
        return 2 * mixed / (1 - amount + np.sqrt((1 - amount) ** 2 + 4 * amount * mixed + 1e-12))
    shape = 1 + amount * (1 - 2 * mixed) if tune.release >= 2026 else 1 - mixed
    return np.minimum(mixed * (1 + amount * (1 - mixed) * shape), 1.0)


def compensated(tune: Options, throttle: np.ndarray) -> np.ndarray:
    """This takes most of that lift out of the throttle again."""
    amount, room = tune.thrust_linear / 100, 1 - throttle
    if 4.3 <= tune.release < 2026:
        return throttle / (1 + amount * (1 - amount / 2) * room * room)
    return throttle * (1 - amount * room)


def stick(tune: Options, logged_throttle: np.ndarray) -> np.ndarray:
    """The pilot's throttle. Before 4.3 it was logged after the compensation."""
    return linearised(tune, logged_throttle) if tune.release < 4.3 else logged_throttle


def collective_of(header: Mapping[str, str], logged_throttle: np.ndarray) -> np.ndarray:
    """The motor command that a log's throttle stands for."""
    lowest, highest = (tune := options_of(header)).motor_range()
    return lowest + (highest - lowest) * stick(tune, logged_throttle)
