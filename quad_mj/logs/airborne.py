"""The part of a log in which the craft flew freely, and whether that is enough to fit it."""

from dataclasses import replace

import numpy as np

from quad_mj.errors import QuadError
from quad_mj.logs.flight_log import FlightLog
from quad_mj.logs.motion import DT, Motion, band_passed, smoothed, widened
from quad_mj.sim.airframe import GRAVITY
from quad_mj.sim.arrays import norm

AXES = ("roll", "pitch", "yaw")
MIN_RATE_HZ, MIN_SECONDS, MAX_SECONDS = 190, 8, 300
MIN_MOVE_DEG_S = 15
IMPACT_DEG_S = 50  # above 40 Hz, where no motor can turn a craft so fast
STILL_DEG_S = 15
MIN_VOLTS = 1
TYPICAL_THRUST_CURVE = 1.6  # thrust grows as the command to this power
ADVICE = (
    "Fly for about a minute in rate mode, with quick moves of the stick both ways on roll, "
    "pitch and yaw and a few bursts of throttle, and log at 500 Hz or more"
)


def unfit(reason: str) -> QuadError:
    return QuadError(f"this log cannot identify the craft: {reason}. {ADVICE}")


def without_dead_sensors(log: FlightLog) -> FlightLog:
    """An ESC that sends no speed, or a battery that is not wired up, still fills its column."""
    if log.rpm is not None and not (log.rpm > 0).mean(axis=0).min() > 0.5 * (log.rpm > 0).mean():
        log = replace(
            log, rpm=None, notes=(*log.notes, "A rotor's speed is missing: none is used.")
        )
    if log.voltage is not None and (np.median(log.voltage) < MIN_VOLTS or not np.ptp(log.voltage)):
        log = replace(
            log, voltage=None, notes=(*log.notes, "The voltage is not a battery's: it is not used.")
        )
    return log


def liveliest_motion(log: FlightLog) -> Motion:
    """The whole log or, of a long one, the stretch in which the craft turns most."""
    assert log.gyro is not None
    if (rate := 1 / np.median(np.diff(log.time))) < MIN_RATE_HZ:
        raise unfit(f"at {rate:.0f} Hz it is too slow to show the motors' lag")
    if log.time[-1] < MIN_SECONDS:
        raise unfit(f"it lasts only {log.time[-1]:.1f} s")
    each_second = np.searchsorted(log.time, np.arange(int(log.time[-1]) + 1))
    turned = np.cumsum(np.minimum(np.abs(log.gyro).sum(axis=1), np.pi))[each_second]
    start = (
        np.argmax(turned[MAX_SECONDS:] - turned[:-MAX_SECONDS]) if turned[MAX_SECONDS:].size else 0
    )
    return Motion.resampled(log, float(start), float(min(start + MAX_SECONDS, log.time[-1])))


def free_flight(log: FlightLog, motion: Motion) -> np.ndarray:
    """(k,): true but on the ground, around impacts, and where rows are missing."""
    is_impact = norm(band_passed(motion.gyro, (40, 80))) > np.radians(IMPACT_DEG_S)
    left_out = widened(_on_ground(motion), 0.5) | widened(is_impact, 0.25)
    flying = ~(left_out | widened(_missing(log, motion), 0.25))
    if (seconds := flying.sum() * DT) < MIN_SECONDS:
        raise unfit(f"the craft is in the air for only {seconds:.1f} s of it")
    if (weight := np.median(motion.accel[flying]) / GRAVITY) < 0:
        raise QuadError(
            "the accelerometer's z is negative in flight, but axes must be x forward, y left and "
            "z up: in a log from PX4 or ArduPilot, negate y and z of every column"
        )
    if not 0.3 < weight < 3:
        raise unfit(
            f"the accelerometer reads {weight:.2g} g in flight: check its unit, and that it is on"
        )
    # Rough air moves a craft too, so the sticks must show the moves, or they must be larger.
    moves = _quickest(motion.gyro, flying)
    moves = (
        np.minimum(moves, _quickest(motion.setpoint, flying)) if motion.setpoint.size else moves / 2
    )
    if quiet := [axis for axis, move in zip(AXES, moves, strict=True) if move < MIN_MOVE_DEG_S]:
        raise unfit(f"the craft hardly moves in {', '.join(quiet)}")
    return flying


def _quickest(rates: np.ndarray, flying: np.ndarray) -> np.ndarray:
    """(3,), in deg/s: what the quickest 1% of the flight reaches, steady turns aside."""
    return np.degrees(np.percentile(np.abs(band_passed(rates, (0.3, 10))[flying]), 99, axis=0))


def _on_ground(motion: Motion) -> np.ndarray:
    """A craft is on the ground when it is still, and feels a weight that its rotors do not bear."""
    is_still = norm(smoothed(motion.gyro, 0.2)) < np.radians(STILL_DEG_S)
    thrust, accel = (
        smoothed((motion.motors**TYPICAL_THRUST_CURVE).mean(axis=1), 0.2),
        smoothed(motion.accel, 0.2),
    )
    is_powered = ~is_still & (motion.motors.min(axis=1) > 0.1)
    if not is_powered.any():
        raise unfit("the craft never turns under power, as on the bench or in a quiet hover")
    lift = thrust * np.median(np.abs(accel[is_powered]) / thrust[is_powered])
    is_resting = is_still & (np.abs(np.abs(accel) / GRAVITY - 1) < 0.2) & (lift < 0.6 * GRAVITY)
    return (smoothed(is_resting.astype(float), 0.2) > 0.99) | (thrust < 1e-4) & is_still


def _missing(log: FlightLog, motion: Motion) -> np.ndarray:
    """The steps at either end, and those between rows that lie too far apart."""
    steps = np.diff(log.time)
    row = np.clip(np.searchsorted(log.time, motion.time) - 1, 0, len(steps) - 1)
    missing = steps[row] > max(3.5 * np.median(steps), 0.005)
    missing[[0, -1]] = True
    return missing
