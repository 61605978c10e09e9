"""Betaflight's rate controller, at 1 kHz, with the ground safety of our other controllers.

It works as the firmware does, in deg/s and in thousandths of the motors' range. Its gyro is the
firmware's filtered one, so the gyro's filters belong to the airframe.
"""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from quad_mj.control import Inputs, Part, Shapes
from quad_mj.control.allocation import air_mode
from quad_mj.control.betaflight import tune as betaflight_tune
from quad_mj.control.betaflight.tune import GAIN_NAMES, TERMS, Options, dynamic_cutoff
from quad_mj.control.classical.pid import Pid, by_term
from quad_mj.control.filters import Biquad, LowPass, Slope
from quad_mj.control.ground import GroundDetector
from quad_mj.sim import Airframe, dynamics
from quad_mj.sim.arrays import clamp

P_SCALE, D_SCALE, F_SCALE = 0.032029, 0.000529, 0.00013754
I_SCALE = 0.244381 * np.array([1, 1, 2.5])
RELAX_DEG_S = 40.0
FAST_MOVE_SCALE, FAST_GYRO_HZ, FAST_MOVE_HZ = 0.00008 / 35, 85.0, 35.0
ANTI_GRAVITY_I, ANTI_GRAVITY_P, ANTI_GRAVITY_DEG_S = 0.34, 0.0034, 50.0
PACKET_S, STICK_COUNTS = 0.004, 500  # of the radio; from a stick's centre to its end
CENTRE_DEG_S, FULL_DEG_S = 70.0, 670.0  # the default rates, which are a parabola in the stick
BIQUAD = 1  # of the types of filter; the others are PT1, PT2 and PT3
TILT, YAW = np.array([1.0, 1, 0]), np.array([0.0, 0, 1])
SAG_FILTER_HZ = 5.0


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
        self.ground, self.mixer = GroundDetector(frame, dt), Mixer(frame, dt, self.tune)
        self.gyro_slope, self.throttle_slope = Slope(frame, dt, 3), Slope(frame, dt, 1)
        self.feedforward = Feedforward(frame, dt, self.tune)
        self.first_d_filter, self.second_d_filter = (
            Biquad(frame, dt, 3) if kind == BIQUAD else LowPass(frame, dt, 3, order=max(kind, 1))
            for kind in (self.tune.dterm_lpf1_type, self.tune.dterm_lpf2_type)
        )
        self.p_filter, self.relax_filter = LowPass(frame, dt, 3), LowPass(frame, dt, 3)
        self.fast_gyro, self.fast_move = LowPass(frame, dt, 3, 2), LowPass(frame, dt, 3, 2)
        self.anti_gravity_filter = LowPass(frame, dt, 1, 2)

    def control(self, inputs: Inputs, gains: np.ndarray) -> np.ndarray:
        state, tune = self.state, self.tune
        p, i, d, d_max, f = by_term(gains[:, :-2], len(TERMS))
        self.ground.update(inputs.gyro, inputs.setpoint, inputs.collective)
        gyro, setpoint = np.degrees(inputs.gyro), np.degrees(inputs.setpoint)
        throttle = self.mixer.throttle(inputs.collective)
        error, anti_gravity = setpoint - gyro, self._anti_gravity(throttle)
        stick_slope = self.feedforward(setpoint, boost=gains[:, -2:-1], jitter=gains[:, -1:])
        tpa_start = min(tune.tpa_breakpoint / 1000 - 1, 0.99)
        tpa = 1 - tune.tpa_rate / 100 * np.maximum(throttle - tpa_start, 0.0) / (1 - tpa_start)

        p_boost = ANTI_GRAVITY_P * anti_gravity / np.maximum(abs(setpoint) / ANTI_GRAVITY_DEG_S, 1)
        p_boost = p_boost * (tune.anti_gravity_p_gain / 100)
        p = P_SCALE * p * (1 + p_boost) * (1 if tune.tpa_mode == 1 else tpa)
        state.p = p * error
        if tune.yaw_lowpass_hz:
            state.p = TILT * state.p + YAW * self.p_filter(state.p, tune.yaw_lowpass_hz)
        state.i = self._integral(I_SCALE * i + ANTI_GRAVITY_I * anti_gravity, error, setpoint)
        state.d = tpa * self._derivative(gyro, throttle, stick_slope, d, d_max)
        state.f = F_SCALE * f * stick_slope

        demand = clamp(state.p + state.i + state.d + state.f, -self.sum_limit, self.sum_limit)
        return self.ground.limit(self.mixer(throttle, demand / 1000), inputs.collective)

    def signals(self) -> dict[str, np.ndarray]:
        """The terms, as a log has them."""
        return {f"{name}_term": values for name, values in vars(self.state).items()}

    def _integral(self, gain: np.ndarray, error: np.ndarray, setpoint: np.ndarray) -> np.ndarray:
        """I-term relax hides more of the error as the sticks move faster."""
        tune, most = self.tune, self.tune.iterm_windup / 100 * self.sum_limit
        axes = (tune.iterm_relax > 0) * TILT + (tune.iterm_relax in (2, 4)) * YAW
        moving = axes * (setpoint - self.relax_filter(setpoint, tune.iterm_relax_cutoff))
        if tune.iterm_relax > 2:  # it then lets I shrink freely
            moving = np.where(self.state.i * error < 0, 0.0, moving)
        if tune.iterm_relax_type:
            relaxed = error * np.maximum(1 - abs(moving) / RELAX_DEG_S, 0.0)
        else:
            relaxed = error - moving - clamp(error - moving, -abs(moving), abs(moving))
        integral = clamp(self.state.i + self.dt * gain * relaxed, -most, most)
        return np.where(self.ground.grounded, 0.0, integral)

    def _derivative(
        self, gyro: np.ndarray, throttle: np.ndarray, stick_slope: np.ndarray, d: Any, d_max: Any
    ) -> np.ndarray:
        """Its gain rises towards `d_max` while the craft or the sticks move fast."""
        tune, slope = self.tune, self._d_filtered(self.gyro_slope(gyro), throttle)
        advance = tune.d_max_advance * (1 if tune.release >= 2025 else tune.d_max_gain / 100)
        of_gyro = tune.d_max_gain * abs(self.fast_gyro(slope, FAST_GYRO_HZ))
        pace = np.maximum(of_gyro, advance * abs(stick_slope))
        share = self.fast_move(FAST_MOVE_SCALE * pace, FAST_MOVE_HZ)
        return -D_SCALE * (d + np.maximum(d_max - d, 0.0) * np.minimum(share, 1.0)) * slope

    def _d_filtered(self, slope: np.ndarray, throttle: np.ndarray) -> np.ndarray:
        tune = self.tune
        if low := tune.dterm_lpf1_dyn_min_hz:
            high, expo = tune.dterm_lpf1_dyn_max_hz, tune.dterm_lpf1_dyn_expo
            slope = self.first_d_filter(slope, dynamic_cutoff(low, high, expo, throttle))
        elif tune.dterm_lpf1_static_hz:
            slope = self.first_d_filter(slope, tune.dterm_lpf1_static_hz)
        second_hz = tune.dterm_lpf2_static_hz
        return self.second_d_filter(slope, second_hz) if second_hz else slope

    def _anti_gravity(self, throttle: np.ndarray) -> np.ndarray:
        """(n, 3): how fast the throttle moves. A chop counts most, and at a low throttle."""
        slope, room = self.throttle_slope(throttle), 1 - throttle
        pace = room * room * np.maximum(-slope, 0.5 * room * slope)
        pace = self.anti_gravity_filter(pace, self.tune.anti_gravity_cutoff_hz)
        return TILT * self.tune.anti_gravity_gain * pace


def with_tune(airframe: Airframe, header: betaflight_tune.Header) -> Betaflight:
    gains, options = betaflight_tune.gains_of(header), betaflight_tune.options_of(header)
    highest = betaflight_tune.highest_gains(betaflight_tune.version_of(header))
    gains[highest == 0] = 0  # that firmware lacks them
    return Betaflight(airframe, gains, options.model_dump())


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
        self.held = LowPass(frame, dt, 3)
        factor = tune.feedforward_smooth_factor
        self.smoothing_s = PACKET_S * factor / (100 - factor)

    def __call__(self, setpoint: np.ndarray, boost: np.ndarray, jitter: np.ndarray) -> np.ndarray:
        tune, packet_slope = self.tune, self.packet.delayed(self.slope(setpoint), PACKET_S / 2)
        slope = self.smooth.delayed(packet_slope, self.smoothing_s)
        curvature = self.smooth_curvature.delayed(self.curvature(slope), self.smoothing_s)
        boosted = slope + TILT * (boost / 1000) * curvature
        # A stick that moves fewer than `jitter` counts in a packet is partly ignored.
        sensitivity = np.sqrt(CENTRE_DEG_S**2 + 4 * (FULL_DEG_S - CENTRE_DEG_S) * abs(setpoint))
        counts = abs(packet_slope) * (PACKET_S * STICK_COUNTS) / sensitivity
        heeded = boosted * np.minimum((1 + counts) / (1 + jitter), 1.0)
        if gain := tune.feedforward_yaw_hold_gain:  # the setpoint, high-passed
            hold_s = tune.feedforward_yaw_hold_time / 1000
            hold = gain * max(0.15 / (hold_s + 0.05), 1)  # the firmware strengthens a short one
            heeded = heeded + YAW * hold * (setpoint - self.held.delayed(setpoint, hold_s))
        if transition := tune.feedforward_transition / 100:
            stick = (sensitivity - CENTRE_DEG_S) / (2 * (FULL_DEG_S - CENTRE_DEG_S))
            heeded = heeded * np.minimum(stick / transition, 1.0)
        return self.average.delayed(heeded, PACKET_S * tune.feedforward_averaging / 2)


@dataclass
class Mixer(Part):
    """From the pilot's throttle and the axes' demands to the motors' commands.

    It has no voltmeter, so sag compensation reads the airframe's model of its battery.
    """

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
        base = (tune.compensated(throttle[:, 0]) - floor) / (1 - floor)
        mixed, _ = air_mode(self.airframe, base, demand / (1 - floor))
        motors = lowest + (highest - lowest) * tune.linearised(floor + (1 - floor) * mixed)
        if tune.vbat_sag_compensation:
            gain = dynamics.voltage(self.airframe, motors) / self.hover_voltage - 1
            self.state.voltage_gain = self.voltage_filter(gain, SAG_FILTER_HZ)
        return motors
