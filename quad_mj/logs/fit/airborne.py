"""The part of a log in which the craft flew freely, and whether that is enough to fit it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from quad_mj.common import QuadError
from quad_mj.control.betaflight import tune
from quad_mj.logs.fit.motion import DT, Motion, band_passed, smoothed, widened
from quad_mj.logs.flight_log import FlightLog
from quad_mj.sim import GRAVITY
from quad_mj.sim.airframe.fit_record import Verdict
from quad_mj.sim.arrays import norm

AXES = ("roll", "pitch", "yaw")
MIN_RATE_HZ, MIN_SECONDS, MAX_SECONDS = 190, 8, 300
MIN_MOVE_DEG_S = 15
IMPACT_DEG_S = 50  # above 40 Hz, where no motor can turn a craft so fast
STILL_DEG_S = 15
MIN_VOLTS = 1
FLIGHT_G = (0.8, 3)  # an accelerometer's mean: over a flight, the rotors must bear the weight
TYPICAL_G = 1.1  # that mean is 1.0 to 1.2 in real logs
MAX_TILT_DEG, MIN_REST_S = 25, 0.5  # at rest, on ground that may slope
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


@dataclass(frozen=True, eq=False)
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
        return tune.collective_of(header, throttle)


def unfit(reason: str) -> QuadError:
    return QuadError(f"this log cannot identify the craft: {reason}. {ADVICE}")


def flight_of(log: FlightLog, logs: int = 1) -> Flight:
    """All but the ground, impacts, missing rows and, if enough is left, self-levelling.

    The log is one of so many, which share the limits on time.
    """
    if log.motors is None:
        raise QuadError("this log has more than four motors: only a quadrotor can be fitted")
    tune.check_fittable(log.header)
    if revision := log.header.get("Firmware revision"):  # the board's name follows the version
        version = " ".join(revision.split()[:2])
        log = replace(log, header=log.header | {"Firmware revision": version})
    log, flaws, least_s = without_dead_sensors(log), [], MIN_SECONDS / min(logs, 2)
    if (lost := log.lost_share) > MAX_LOST_SHARE:
        flaws.append(Verdict.of("rough", f"{lost:.0%} of the log's frames are lost", LOSS_ADVICE))
    with blaming(flaws):
        motion = liveliest_motion(log, MAX_SECONDS // logs)
        if fault := _accelerometer_fault(log, motion):
            motion = replace(motion, accel=None)
            reason = f"the accelerometer {fault}, so thrust and inertia are only estimated"
            flaws.append(Verdict.of("rough", reason, ACCEL_ADVICE))
        is_impact = norm(band_passed(motion.gyro, (40, 80))) > np.radians(IMPACT_DEG_S)
        left_out = widened(_on_ground(motion), 0.5) | widened(is_impact, 0.25)
        flying = ~(left_out | _missing(log, motion))
        if (seconds := flying.sum() * DT) < least_s:
            state = "logged without a break" if lost > MAX_LOST_SHARE else "in the air"
            raise unfit(f"the craft is {state} for only {seconds:.1f} s of it")
    if log.time[-1] > len(flying) * DT + 1:
        first, last = motion.time[[0, -1]]
        log = _noting(log, f"Of this long log, only {first:.0f} to {last:.0f} s was used.")
    return _in_rate_mode(Flight(log, motion, flying, flaws), least_s)


def worth_fitting(flights: list[Flight]) -> list[Flight]:
    """Those with setpoints, if they will do. Each axis must be flown in one of them."""
    for chosen in ([each for each in flights if each.motion.setpoint.size] or flights, flights):
        quiet = set(AXES).intersection(*map(_quiet_axes, chosen))
        if not quiet:
            return chosen
    raise unfit(f"the craft hardly moves in {', '.join(sorted(quiet, key=AXES.index))}")


@contextmanager
def blaming(flaws: list[Verdict]) -> Iterator[None]:
    """A refusal names the log's flaws first, since they are its likely cause."""
    try:
        yield
    except QuadError as error:
        if not flaws:
            raise
        causes = "; ".join(dict.fromkeys(flaw.reasons[0] for flaw in flaws))
        advice = " ".join(dict.fromkeys(flaw.advice for flaw in flaws))
        raise QuadError(f"{causes}; and {error}. {advice}") from error


def without_dead_sensors(log: FlightLog) -> FlightLog:
    """An ESC that sends no speed, or a battery that is not wired up, still fills its column."""
    if log.rpm is not None and not (log.rpm > 0).mean(axis=0).min() > 0.5 * (log.rpm > 0).mean():
        log = _noting(replace(log, rpm=None), "A rotor's speed is missing: none is used.")
    if log.voltage is not None and (np.median(log.voltage) < MIN_VOLTS or not np.ptp(log.voltage)):
        log = _noting(replace(log, voltage=None), "The voltage is not a battery's: it is not used.")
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


def _noting(log: FlightLog, note: str) -> FlightLog:
    return replace(log, notes=(*log.notes, note))


def _in_rate_mode(flight: Flight, least_s: float) -> Flight:
    """In a self-levelling mode the setpoints answer the air, so they are no instruments."""
    motion, flying = flight.motion, flight.flying
    if motion.self_levelling is None or not motion.setpoint.size:
        return flight
    part = replace(flight, flying=flying & ~widened(motion.self_levelling > 0, 0.25))
    if not (share := 1 - part.flying.sum() / flying.sum()):
        return flight
    said = f"{share:.0%} of the flight is in a self-levelling mode"
    if part.flying.sum() * DT >= least_s and _quiet_axes(part) <= _quiet_axes(flight):
        return replace(part, log=_noting(part.log, f"{said}: only the rest is used."))
    # Gains would be tuned on these setpoints. Without gains, it is as any log that has none.
    flaw = Verdict.of("poor" if flight.log.header else "rough", said, LEVEL_ADVICE)
    motion = replace(motion, setpoint=motion.setpoint[:, :0])
    return replace(flight, motion=motion, flaws=[flaw, *flight.flaws])


def _accelerometer_fault(log: FlightLog, motion: Motion) -> str | None:
    if motion.accel is None or not motion.accel.any():
        return "is off or not logged"
    on_ground, throttle = _on_ground(replace(motion, accel=None)), motion.motors.mean(axis=1)
    in_flight = motion.accel[~on_ground].mean() / GRAVITY
    if in_flight < -FLIGHT_G[0] and not log.header:
        raise QuadError(
            "the accelerometer's z is negative in flight, but axes must be x forward, y left and "
            "z up: in a CSV from PX4 or ArduPilot, negate y and z of every column"
        )
    if not FLIGHT_G[0] < in_flight < FLIGHT_G[1]:
        return f"reads {in_flight:.2f} g in flight, as if tilted or wrongly scaled"
    is_waiting = np.logical_and.accumulate(on_ground & (throttle < np.median(throttle) / 2))
    if is_waiting.sum() * DT <= MIN_REST_S:
        return None
    at_rest = np.median(motion.accel[is_waiting]) / GRAVITY
    # A log that starts in a dive reads less. From a sloping launch pad, the flight reads more.
    if 0.3 < at_rest < np.cos(np.radians(MAX_TILT_DEG)) and in_flight < TYPICAL_G:
        return f"is tilted by about {np.degrees(np.arccos(at_rest)):.0f}°"
    return None


def _quiet_axes(flight: Flight) -> set[str]:
    """Rough air moves a craft too, so the sticks must show the moves, or they must be larger."""

    def quickest(rates: np.ndarray) -> np.ndarray:  # 1% of the flight, steady turns aside
        return np.percentile(np.abs(band_passed(rates, (0.3, 10))[flight.flying]), 99, axis=0)

    turns, setpoint = quickest(flight.motion.gyro), flight.motion.setpoint
    moves = np.degrees(np.minimum(turns, quickest(setpoint)) if setpoint.size else turns / 2)
    return {axis for axis, move in zip(AXES, moves, strict=True) if move < MIN_MOVE_DEG_S}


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
    is_long = steps[row] > 2 * AROUND_GAP_S - DT
    is_long[[0, -1]] = True
    is_gap = steps[row] > max(3.5 * np.median(steps), 0.005)
    return widened(is_gap, AROUND_GAP_S) | widened(is_long, 0.25)
