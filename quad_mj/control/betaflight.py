"""Betaflight's rate controller, at 1 kHz, with the ground safety of our other controllers.

It works as the firmware does, in deg/s and in thousandths of the motors' range. Its gyro is the
firmware's filtered one, so the gyro's filters belong to the airframe.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from quad_mj.control.allocation import air_mode
from quad_mj.control.betaflight_tune import GAIN_NAMES, TERMS, Options
from quad_mj.control.filters import Biquad, LowPass, Slope
from quad_mj.control.ground import GroundDetector
from quad_mj.control.inputs import Inputs
from quad_mj.control.part import Part, Shapes
from quad_mj.control.pid import Pid, by_term
from quad_mj.sim.arrays import clamp

P_SCALE, D_SCALE, F_SCALE = 0.032029, 0.000529, 0.00013754
I_SCALE = 0.244381 * np.array([1, 1, 2.5])
INTEGRAL_SHARE = 0.8  # of the sum's limit
RELAX_DEG_S = 40.0
FAST_MOVE_SCALE, FAST_GYRO_HZ, FAST_MOVE_HZ = 0.00008 / 35, 85.0, 35.0
ANTI_GRAVITY_HZ, ANTI_GRAVITY_I, ANTI_GRAVITY_P, ANTI_GRAVITY_DEG_S = 5.0, 0.34, 0.0034, 50.0
PACKET_S, STICK_COUNTS = 0.004, 500  # of the radio; from a stick's centre to its end
CENTRE_DEG_S, FULL_DEG_S = 70.0, 670.0  # the default rates, which are a parabola in the stick
BIQUAD = 1  # of the types of filter; the others are PT1, PT2 and PT3
TILT, YAW = np.array([1.0, 1, 0]), np.array([0.0, 0, 1])


@dataclass
class Betaflight(Pid):
    task: ClassVar[str] = "rate"
    dt: ClassVar[float] = 0.001
    inputs: ClassVar[tuple[str, ...]] = ("gyro", "setpoint", "collective")
    gain_names: ClassVar[tuple[str, ...]] = GAIN_NAMES
    gain_units: ClassVar[tuple[str, ...]] = ("as in Betaflight",) * len(GAIN_NAMES)
    state_shapes: ClassVar[Shapes] = dict.fromkeys(("p", "i", "d", "f"), (3,))

    options: dict[str, Any] = field(default_factory=dict)  # those that `Options` has
    takes_log_tune: bool = False  # in a replay, in place of its own

    def __post_init__(self) -> None:
        super().__post_init__()
        frame, dt, self.tune = self.airframe, self.dt, Options(**self.options)
        self.sum_limit = TILT * self.tune.pidsum_limit + YAW * self.tune.pidsum_limit_yaw
        self.ground = GroundDetector(frame, dt)
        self.gyro_slope, self.throttle_slope = Slope(frame, dt, 3), Slope(frame, dt, 1)
        self.feedforward = Feedforward(frame, dt, self.tune)
        self.first_d_filter = self._d_filter(self.tune.dterm_lpf1_type)
        self.second_d_filter = self._d_filter(self.tune.dterm_lpf2_type)
        self.p_filter, self.relax_filter = LowPass(frame, dt, 3), LowPass(frame, dt, 3)
        self.fast_gyro, self.fast_move = LowPass(frame, dt, 3, 2), LowPass(frame, dt, 3, 2)
        self.anti_gravity_filter = LowPass(frame, dt, 1, 2)

    def control(self, inputs: Inputs, gains: np.ndarray) -> np.ndarray:
        state, tune = self.state, self.tune
        p, i, d, d_max, f = by_term(gains[:, :-2], len(TERMS))
        self.ground.update(inputs.gyro, inputs.setpoint, inputs.collective)
        gyro, setpoint = np.degrees(inputs.gyro), np.degrees(inputs.setpoint)
        throttle = np.maximum(inputs.collective[:, None] - tune.idle, 0.0) / (1 - tune.idle)
        error, anti_gravity = setpoint - gyro, self._anti_gravity(throttle)
        stick_slope = self.feedforward(setpoint, boost=gains[:, -2:-1], jitter=gains[:, -1:])
        tpa = self._attenuation(throttle)

        p_boost = ANTI_GRAVITY_P * anti_gravity / np.maximum(abs(setpoint) / ANTI_GRAVITY_DEG_S, 1)
        p = P_SCALE * p * (1 + p_boost) * (1 if tune.tpa_mode == 1 else tpa)
        state.p = p * error
        if tune.yaw_lowpass_hz:
            state.p = TILT * state.p + YAW * self.p_filter(state.p, tune.yaw_lowpass_hz)
        state.i = self._integral((I_SCALE * i + ANTI_GRAVITY_I * anti_gravity) * error, setpoint)
        state.d = tpa * self._derivative(gyro, throttle, stick_slope, d, d_max)
        state.f = F_SCALE * f * stick_slope

        demand = clamp(state.p + state.i + state.d + state.f, -self.sum_limit, self.sum_limit)
        mixed, _ = air_mode(self.airframe, throttle[:, 0], demand / 1000)
        return self.ground.limit(tune.idle + (1 - tune.idle) * mixed, inputs.collective)

    def signals(self) -> dict[str, np.ndarray]:
        """The terms, as a log has them."""
        return {f"{name}_term": values for name, values in vars(self.state).items()}

    def _integral(self, slope: np.ndarray, setpoint: np.ndarray) -> np.ndarray:
        """I-term relax stops it while the sticks move fast."""
        tune, most = self.tune, INTEGRAL_SHARE * self.sum_limit
        moving = abs(setpoint - self.relax_filter(setpoint, tune.iterm_relax_cutoff))
        relaxed = (tune.iterm_relax > 0) * TILT + (tune.iterm_relax in (2, 4)) * YAW
        slope = slope * np.maximum(1 - relaxed * moving / RELAX_DEG_S, 0.0)
        integral = clamp(self.state.i + self.dt * slope, -most, most)
        return np.where(self.ground.grounded, 0.0, integral)

    def _derivative(
        self, gyro: np.ndarray, throttle: np.ndarray, stick_slope: np.ndarray, d: Any, d_max: Any
    ) -> np.ndarray:
        """Its gain rises towards `d_max` while the craft or the sticks move fast."""
        tune, slope = self.tune, self._d_filtered(self.gyro_slope(gyro), throttle)
        of_sticks = abs(stick_slope) * (tune.d_max_advance / 100)
        pace = np.maximum(abs(self.fast_gyro(slope, FAST_GYRO_HZ)), of_sticks)
        share = self.fast_move(FAST_MOVE_SCALE * tune.d_max_gain * pace, FAST_MOVE_HZ)
        return -D_SCALE * (d + np.maximum(d_max - d, 0.0) * np.minimum(share, 1.0)) * slope

    def _d_filtered(self, slope: np.ndarray, throttle: np.ndarray) -> np.ndarray:
        tune = self.tune
        if low := tune.dterm_lpf1_dyn_min_hz:
            curve = throttle + throttle * (1 - throttle) * (tune.dterm_lpf1_dyn_expo / 10)
            span = max(tune.dterm_lpf1_dyn_max_hz - low, 0)
            slope = self.first_d_filter(slope, low + span * curve)
        elif tune.dterm_lpf1_static_hz:
            slope = self.first_d_filter(slope, tune.dterm_lpf1_static_hz)
        second_hz = tune.dterm_lpf2_static_hz
        return self.second_d_filter(slope, second_hz) if second_hz else slope

    def _d_filter(self, kind: int) -> LowPass | Biquad:
        if kind == BIQUAD:
            return Biquad(self.airframe, self.dt, 3)
        return LowPass(self.airframe, self.dt, 3, order=max(kind, 1))

    def _anti_gravity(self, throttle: np.ndarray) -> np.ndarray:
        """(n, 3): how fast the throttle moves. A chop counts most, and at a low throttle."""
        slope, room = self.throttle_slope(throttle), 1 - throttle
        pace = room * room * np.maximum(-slope, 0.5 * room * slope)
        return TILT * self.tune.anti_gravity_gain * self.anti_gravity_filter(pace, ANTI_GRAVITY_HZ)

    def _attenuation(self, throttle: np.ndarray) -> np.ndarray:
        """TPA."""
        start = min(self.tune.tpa_breakpoint / 1000 - 1, 0.99)
        return 1 - self.tune.tpa_rate / 100 * np.maximum(throttle - start, 0.0) / (1 - start)


@dataclass
class Feedforward(Part):
    """The setpoint's slope, as F sees it.

    The firmware works on radio packets, which a controller here never sees. So filters stand in
    for its differences, averaging and smoothing, and the default rates for the pilot's.
    """

    dt: float
    tune: Options

    def __post_init__(self) -> None:
        frame, dt, tune = self.airframe, self.dt, self.tune
        self.slope, self.curvature = Slope(frame, dt, 3), Slope(frame, dt, 3)
        self.packet, self.smooth = LowPass(frame, dt, 3), LowPass(frame, dt, 3)
        self.smooth_curvature, self.average = LowPass(frame, dt, 3), LowPass(frame, dt, 3)
        factor = tune.feedforward_smooth_factor
        self.smoothing_s = PACKET_S * factor / (100 - factor)

    def __call__(self, setpoint: np.ndarray, boost: np.ndarray, jitter: np.ndarray) -> np.ndarray:
        packet_slope = self.packet.delayed(self.slope(setpoint), PACKET_S / 2)
        slope = self.smooth.delayed(packet_slope, self.smoothing_s)
        curvature = self.smooth_curvature.delayed(self.curvature(slope), self.smoothing_s)
        boosted = slope + TILT * (boost / 1000) * curvature
        # A stick that moves fewer than `jitter` counts in a packet is partly ignored.
        sensitivity = np.sqrt(CENTRE_DEG_S**2 + 4 * (FULL_DEG_S - CENTRE_DEG_S) * abs(setpoint))
        counts = abs(packet_slope) * (PACKET_S * STICK_COUNTS) / sensitivity
        heeded = boosted * np.minimum((1 + counts) / (1 + jitter), 1.0)
        return self.average.delayed(heeded, PACKET_S * self.tune.feedforward_averaging / 2)
