"""The part of a log in which the craft flew freely, and whether that is enough to fit it."""

from dataclasses import dataclass, replace

import numpy as np

from quad_mj.control import betaflight_limits, betaflight_mixer
from quad_mj.errors import QuadError
from quad_mj.logs.flight_log import FlightLog
from quad_mj.logs.motion import DT, Motion, band_passed, smoothed, widened
from quad_mj.sim.airframe import GRAVITY
from quad_mj.sim.arrays import norm
from quad_mj.sim.fit_record import Verdict

AXES = ("roll", "pitch", "yaw")
MIN_RATE_HZ, MIN_SECONDS, MAX_SECONDS = 190, 8, 300
MIN_MOVE_DEG_S = 15
IMPACT_DEG_S = 50  # above 40 Hz, where no motor can turn a craft so fast
STILL_DEG_S = 15
MIN_VOLTS = 1
FLIGHT_G = (0.8, 3)  # an accelerometer's mean: over a flight, the rotors must bear the weight
MAX_TILT_DEG = 25  # at rest, on ground that may slope
MAX_LOST_SHARE = 0.1
AROUND_GAP_S = 0.05  # for the rotors to forget the commands that were not logged
TYPICAL_THRUST_CURVE = 1.6  # thrust grows as the command to this power
ADVICE = (
    "Fly for about a minute in rate mode, with quick moves of the stick both ways on roll, "
    "pitch and yaw and a few bursts of throttle, and log at 500 Hz or more"
)


LOSS_ADVICE = "Lower the logging rate, or log to a faster card."
LEVEL_ADVICE = "Turn angle and horizon mode off, and fly in rate (acro) mode."
ACCEL_ADVICE = "Turn the accelerometer on, and calibrate it with the craft level."


@dataclass(frozen=True)
class Flight:
    """One log, ready to be fitted."""

    log: FlightLog
    motion: Motion
    flying: np.ndarray  # (k,): the steps that count
    flaws: list[Verdict]  # each is the most that a fit to this log can be

    @property
    def collective(self) -> np.ndarray:
        """(k,): the pilot's throttle, as a motor command."""
        header, throttle = self.log.header, self.motion.throttle
        if throttle is None or not header:
            return self.motion.motors.mean(axis=1)
        return betaflight_mixer.collective_of(header, throttle)


def unfit(reason: str) -> QuadError:
    return QuadError(f"this log cannot identify the craft: {reason}. {ADVICE}")


def flight_of(log: FlightLog, logs: int = 1) -> Flight:
    """All but the ground, impacts, missing rows and, if enough is left, self-levelling.

    The log is one of so many, which share the limits on time.
    """
    least_s, most_s = MIN_SECONDS / min(logs, 2), MAX_SECONDS // logs
    if log.motors is None:
        raise QuadError("this log has more than four motors: only a quadrotor can be fitted")
    betaflight_limits.check_fittable(log.header)
    log, flaws = without_dead_sensors(log), []
    motion = liveliest_motion(log, most_s)
    if log.time[-1] > most_s + 1:
        first, last = motion.time[[0, -1]]
        note = f"Of this long log, only the stretch from {first:.0f} to {last:.0f} s was used."
        log = replace(log, notes=(*log.notes, note))
    if fault := _accelerometer_fault(log, motion):
        motion = replace(motion, accel=None)
        reason = f"the accelerometer {fault}, so thrust and inertia are guessed from the throttle"
        flaws.append(Verdict.of("rough", reason, ACCEL_ADVICE))

    is_impact = norm(band_passed(motion.gyro, (40, 80))) > np.radians(IMPACT_DEG_S)
    in_air = ~(widened(_on_ground(motion), 0.5) | widened(is_impact, 0.25))
    flying = in_air & ~_missing(log, motion)
    lost = max(log.lost_share, 1 - len(log.time) * np.median(np.diff(log.time)) / log.time[-1])
    if flying.sum() * DT < least_s and lost > MAX_LOST_SHARE:
        raise QuadError(
            f"{lost:.0%} of its frames are lost, which leaves only {flying.sum() * DT:.1f} s of "
            f"unbroken flight. {LOSS_ADVICE}"
        )
    if (seconds := flying.sum() * DT) < least_s:
        raise unfit(f"the craft is in the air for only {seconds:.1f} s of it")
    if lost > MAX_LOST_SHARE:
        flaws.append(Verdict.of("rough", f"{lost:.0%} of the log's frames are lost", LOSS_ADVICE))

    if motion.self_levelling is not None and motion.setpoint.size:
        in_rate_mode = flying & ~widened(motion.self_levelling > 0, 0.25)
        share = 1 - in_rate_mode.sum() / flying.sum()
        said = f"{share:.0%} of the flight is in a self-levelling mode"
        if in_rate_mode.sum() * DT < least_s or _quiet_axes(motion, in_rate_mode) > _quiet_axes(
            motion, flying
        ):  # these setpoints answer the air, so they are of no use
            motion = replace(motion, setpoint=motion.setpoint[:, :0])
            flaws.append(Verdict.of("poor" if log.header else "rough", said, LEVEL_ADVICE))
        elif share:
            flying, log = in_rate_mode, replace(log, notes=(*log.notes, f"{said}: it is not used."))
    return Flight(log, motion, flying, flaws)


def check_moves(flights: list[Flight]) -> None:
    """Each axis must be flown in one of the logs."""
    quiet = set.intersection(*(_quiet_axes(each.motion, each.flying) for each in flights))
    if quiet:
        reason = f"the craft hardly moves in {', '.join(sorted(quiet, key=AXES.index))}"
        raise unfit(reason)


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


def liveliest_motion(log: FlightLog, seconds: int = MAX_SECONDS) -> Motion:
    """The whole log or, of a long one, the stretch in which the craft turns most."""
    assert log.gyro is not None
    if (rate := 1 / np.median(np.diff(log.time))) < MIN_RATE_HZ:
        raise unfit(f"at {rate:.0f} Hz it is too slow to show the motors' lag")
    if log.time[-1] < MIN_SECONDS:
        raise unfit(f"it lasts only {log.time[-1]:.1f} s")
    each_second = np.searchsorted(log.time, np.arange(int(log.time[-1]) + 1))
    turned = np.cumsum(np.minimum(np.abs(log.gyro).sum(axis=1), np.pi))[each_second]
    start = np.argmax(turned[seconds:] - turned[:-seconds]) if turned[seconds:].size else 0
    return Motion.resampled(log, float(start), float(min(start + seconds, log.time[-1])))


def _accelerometer_fault(log: FlightLog, motion: Motion) -> str | None:
    if motion.accel is None or not motion.accel.any():
        return "is off or not logged"
    on_ground = _on_ground(replace(motion, accel=None))
    in_flight = motion.accel[~on_ground].mean() / GRAVITY
    if in_flight < -FLIGHT_G[0] and not log.header:
        raise QuadError(
            "the accelerometer's z is negative in flight, but axes must be x forward, y left and "
            "z up: in a log from PX4 or ArduPilot, negate y and z of every column"
        )
    if not FLIGHT_G[0] < in_flight < FLIGHT_G[1]:
        return f"reads {in_flight:.2g} g in flight, as if tilted or wrongly scaled"
    if (before_take_off := np.logical_and.accumulate(on_ground)).any() and not motion.time[0]:
        at_rest = np.median(motion.accel[before_take_off]) / GRAVITY
        if 0.3 < at_rest < np.cos(np.radians(MAX_TILT_DEG)):  # less is a log that starts in a dive
            return f"is tilted by about {np.degrees(np.arccos(at_rest)):.0f}°"
    return None


def _quiet_axes(motion: Motion, flying: np.ndarray) -> set[str]:
    """Rough air moves a craft too, so the sticks must show the moves, or they must be larger."""
    moves = _quickest(motion.gyro, flying)
    moves = (
        np.minimum(moves, _quickest(motion.setpoint, flying)) if motion.setpoint.size else moves / 2
    )
    return {axis for axis, move in zip(AXES, moves, strict=True) if move < MIN_MOVE_DEG_S}


def _quickest(rates: np.ndarray, flying: np.ndarray) -> np.ndarray:
    """(3,), in deg/s: what the quickest 1% of the flight reaches, steady turns aside."""
    return np.degrees(np.percentile(np.abs(band_passed(rates, (0.3, 10))[flying]), 99, axis=0))


def _on_ground(motion: Motion) -> np.ndarray:
    """A craft is on the ground when it is still, and feels a weight that its rotors do not bear."""
    is_still = norm(smoothed(motion.gyro, 0.2)) < np.radians(STILL_DEG_S)
    thrust = smoothed((motion.motors**TYPICAL_THRUST_CURVE).mean(axis=1), 0.2)
    is_powered = ~is_still & (motion.motors.min(axis=1) > 0.1)
    if not is_powered.any():
        raise unfit("the craft never turns under power, as on the bench or in a quiet hover")
    accel = np.full_like(thrust, GRAVITY) if motion.accel is None else smoothed(motion.accel, 0.2)
    lift = thrust * np.median(np.abs(accel[is_powered]) / thrust[is_powered])
    is_resting = is_still & (np.abs(np.abs(accel) / GRAVITY - 1) < 0.2) & (lift < 0.6 * GRAVITY)
    return (smoothed(is_resting.astype(float), 0.2) > 0.99) | (thrust < 1e-4) & is_still


def _missing(log: FlightLog, motion: Motion) -> np.ndarray:
    """The steps near either end, and near rows that lie too far apart."""
    steps = np.diff(log.time)
    row = np.clip(np.searchsorted(log.time, motion.time) - 1, 0, len(steps) - 1)
    missing = steps[row] > max(3.5 * np.median(steps), 0.005)
    is_long = steps[row] > 2 * AROUND_GAP_S - DT
    is_long[[0, -1]] = True
    return widened(missing, AROUND_GAP_S) | widened(is_long, 0.25)
