"""How far a fit can be trusted: the worst of what the log, the numbers and the replay allow."""

from collections.abc import Iterator
from typing import get_args

import numpy as np

from quad_mj.control.betaflight import tune as betaflight_tune
from quad_mj.control.betaflight.tune import numbers_of
from quad_mj.logs.fit.airborne import ADVICE, AXES
from quad_mj.logs.fit.fitting import Fit
from quad_mj.logs.fit.motion import band_passed
from quad_mj.logs.fit.replay import Comparison, Response
from quad_mj.logs.flight_log import FlightLog
from quad_mj.sim.airframe.fit_record import Grade, Verdict
from quad_mj.sim.airframe.nominal import Airframe
from quad_mj.sim.dynamics import effectiveness

# Past the first of each pair a fit is rough, and past the second it is poor.
DOUBT = (0.1, 0.3)  # one standard deviation, relative to the number
ERROR_RATIO, AXIS_ERROR_RATIO = (1.25, 1.7), (1.5, 2.5)  # of the replay and the real flight
CHATTER_RATIO = (2, np.inf)
GOOD_R2, POOR_R2 = 0.5, 0.6  # that roll and pitch must both reach; that some axis must reach
YAW_HZ = 5  # where yaw's strength is taken, since it comes of two torques
FLY = f"{ADVICE}."
ONE_CRAFT = "Fit logs of one craft, with the same load and propellers, and a like battery."
CALM = "Fly in calm air with sound propellers, and change no gains or profile during the log."


def judge(fit: Fit, replay: Comparison | None) -> Verdict:
    flights = fit.problem.flights
    causes = [x for each in flights for x in (*header_flaws(each.log), *each.flaws)]
    findings = [
        *causes,
        *_between_logs(fit),
        *_of_numbers(fit),
        *(_of_replay(*replay) if replay else ()),
    ]
    flaws = [finding for finding in findings if finding.grade != "good"]
    return Verdict(
        grade=max((finding.grade for finding in findings), key=get_args(Grade).index),
        reasons=tuple(dict.fromkeys(x.reasons[0] for x in flaws or findings)),
        advice=" ".join(dict.fromkeys(x.advice for x in flaws)),
    )


def header_flaws(log: FlightLog) -> Iterator[Verdict]:
    """These are known before any fitting."""
    header = log.header
    if unmodelled := betaflight_tune.unmodelled(header):
        reason = f"no gains can be tuned or exported, since it flew with {'; '.join(unmodelled)}"
        yield Verdict.of("rough", reason, "For gains, change that and log again.")
    if count := log.damaged_header_lines:
        lines = [(f"{axis}PID",) for axis in AXES] + [("ff_weight",), ("d_min", "d_max")]
        lost = [x[0] for x in lines if not any(len(numbers_of(header, key)) >= 3 for key in x)]
        reason = f"the log's header has {count} damaged line{'s' * (count > 1)}, so " + (
            f"{', '.join(lost)} cannot be read" if lost else "some settings may be wrong"
        )
        yield Verdict.of("poor" if lost else "rough", reason, "Erase the card, and log again.")


def _between_logs(fit: Fit) -> Iterator[Verdict]:
    """Each log should need the same numbers: its own thrust and turning, over the predicted."""
    problem = fit.problem
    real = band_passed(problem.motion.angular_acceleration * problem.flying[:, None])[:, :2]
    predicted = real - band_passed(fit.unexplained * problem.flying[:, None])[:, :2]
    logs = (problem.logs & problem.flying[:, None]).T
    if problem.motion.accel is not None and len(logs) > 1:
        shares = [problem.motion.accel[rows].mean() / fit.thrust[rows].mean() for rows in logs]
        gap = np.ptp(shares)
        yield _graded(gap, DOUBT, f"the logs' thrusts differ by {gap:.0%}", ONE_CRAFT)
    if len(logs) > 1 and min(np.vdot(real[rows], predicted[rows]) for rows in logs) <= 0:
        yield Verdict.of("poor", "the logs' motors turn the craft in different ways", ONE_CRAFT)


def _of_numbers(fit: Fit) -> Iterator[Verdict]:
    if not all(flight.log.setpoint.size for flight in fit.problem.flights):
        reason = "with no setpoints, the controller's answers to rough air bias it"
        yield Verdict.of("rough", reason, "Log the rate setpoints too.")
    doubts = fit.deviation(lambda airframe: np.log(_what_a_rate_loop_feels(airframe)))
    names = (*(f"the strength of {axis}" for axis in AXES), "the motors' lag")
    doubt, name = max(zip(doubts, names, strict=True))
    yield _graded(doubt, DOUBT, f"the largest doubt is {doubt:.0%}, in {name}", FLY)
    r2 = fit.r2_held_out
    scores = ", ".join(f"{x:.2f} in {axis}" for axis, x in zip(AXES, r2, strict=True))
    grade: Grade = "poor" if r2.max() < POOR_R2 else "rough" if r2[:2].min() < GOOD_R2 else "good"
    yield Verdict.of(grade, f"its held-out R² is {scores}", FLY)


def _of_replay(real: Response, replayed: Response) -> Iterator[Verdict]:
    checks = {"mae_deg_s": ("error", ERROR_RATIO), "chatter": ("chatter", CHATTER_RATIO)}
    checks |= {f"mae_deg_s_{axis}": (f"{axis} error", AXIS_ERROR_RATIO) for axis in AXES}
    for key, (name, limits) in checks.items():
        ratio = replayed.metrics[key] / real.metrics[key]
        reason = f"the replay's {name} is {ratio:.2f} times the real one"
        finding = _graded(max(ratio, 1 / ratio), limits, reason, CALM)
        if finding.grade != "good" or key == "mae_deg_s":
            yield finding


def _graded(value: float, limits: tuple[float, float], reason: str, advice: str) -> Verdict:
    grade: Grade = "good" if value <= limits[0] else "rough" if value <= limits[1] else "poor"
    return Verdict.of(grade, reason, advice)


def _what_a_rate_loop_feels(airframe: Airframe) -> np.ndarray:
    """Each axis's angular acceleration for a unit of command, and the motors' lag."""
    steady, reaction = effectiveness(airframe)
    lag = airframe.motor_lag
    return np.append(np.hypot(steady, 2 * np.pi * YAW_HZ * lag * reaction), lag)
