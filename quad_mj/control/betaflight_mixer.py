"""Betaflight's mixer: from the pilot's throttle and the axes' demands to the motors' commands."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from quad_mj.control.allocation import air_mode
from quad_mj.control.betaflight_tune import Options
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
        base = (self._compensated(throttle[:, 0]) - floor) / (1 - floor)
        mixed, _ = air_mode(self.airframe, base, demand / (1 - floor))
        motors = lowest + (highest - lowest) * self._linearised(floor + (1 - floor) * mixed)
        if tune.vbat_sag_compensation:
            gain = dynamics.voltage(self.airframe, motors) / self.hover_voltage - 1
            self.state.voltage_gain = self.voltage_filter(gain, SAG_FILTER_HZ)
        return motors

    def _linearised(self, mixed: np.ndarray) -> np.ndarray:
        """`thrust_linear` lifts the slower motors, and with them the loop's gain."""
        if not (amount := self.tune.thrust_linear / 100):
            return mixed
        shape = 1 + amount * (1 - 2 * mixed) if self.tune.major_version >= 2026 else 1 - mixed
        return np.minimum(mixed * (1 + amount * (1 - mixed) * shape), 1.0)

    def _compensated(self, throttle: np.ndarray) -> np.ndarray:
        """This takes most of that lift out of the throttle again."""
        amount, room = self.tune.thrust_linear / 100, 1 - throttle
        if self.tune.major_version >= 2026:
            return throttle * (1 - amount * room)
        return throttle / (1 + amount * (1 - amount / 2) * room * room)
