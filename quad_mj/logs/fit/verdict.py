"""How far a fit can be trusted: the worst of what the log, the numbers and the replay allow."""

from collections.abc import Iterator
from typing import NamedTuple, get_args

import numpy as np

from quad_mj.analysis.metrics import by_axis
from quad_mj.control.betaflight import tune
from quad_mj.control.betaflight.controller import with_tune
from quad_mj.control.jit import quick
from quad_mj.logs.fit.airborne import ADVICE, AXES, Flight
from quad_mj.logs.fit.fitting import Fit
from quad_mj.logs.fit.motion import DT, band_passed
from quad_mj.logs.flight_log import FlightLog
from quad_mj.sim import Airframe, Conditions, Imu, World
from quad_mj.sim.airframe.fit_record import Grade, Verdict
from quad_mj.sim.dynamics import effectiveness, steady_speed
from quad_mj.sim.simulator import Simulator

PIECE, LEAD_IN = 3000, 1000  # steps. Pieces fly side by side, each after a lead-in to settle
PERFECT_IMU = Imu(gyro_mean_deg_s=(0, 0, 0), gyro_std_deg_s=(0, 0, 0), accelerometer_std_m_s2=0)
# Past the first of each pair a fit is rough, and past the second it is poor.
DOUBT = (0.1, 0.3)  # one standard deviation, relative to the number
ERROR_RATIO, AXIS_ERROR_RATIO = (1.25, 1.7), (1.5, 2.5)  # of the replay and the real flight
CHATTER_RATIO = (2, np.inf)
GOOD_R2, POOR_R2 = 0.5, 0.6  # that roll and pitch must both reach; that some axis must reach
YAW_HZ = 5  # where yaw's strength is taken, since it comes of two torques
FLY = f"{ADVICE}."
ONE_CRAFT = "Fit logs of one craft, with the same load and propellers, and a like battery."
CALM = "Fly in calm air with sound propellers, and change no gains or profile during the log."


class Response(NamedTuple):
    """What a craft did under these setpoints, at each step of flight."""

    setpoint: np.ndarray
    gyro: np.ndarray
    motor_changes: np.ndarray  # their size in one step

    @property
    def metrics(self) -> dict[str, float]:
        errors = np.degrees(np.abs(self.gyro - self.setpoint))
        return by_axis("mae_deg_s", errors) | {"chatter": float(self.motor_changes.mean())}


class Comparison(NamedTuple):
    real: Response
    replayed: Response


def replay(flights: list[Flight], mjcf: str) -> Comparison | None:
    """Each log's own gains and sticks, if its controller is known, flown on the fitted craft.

    The air and the gyro's noise are the airframe's own random ones. Nothing else is the log's.
    """
    tables = [
        _tables(flight, mjcf)
        for flight in flights
        if tune.has_tune(header := flight.log.header) and not tune.unmodelled(header)
        if flight.motion.setpoint.size
    ]
    if not tables:
        return None
    return Comparison(*(Response(*np.hsplit(table, (3, 6))) for table in np.hstack(tables)))


def _tables(flight: Flight, mjcf: str) -> np.ndarray:
    """(2, steps in flight, 10): the columns of a `Response`, real and replayed."""
    log, time = flight.log, flight.motion.time
    assert log.gyro is not None and log.motors is not None
    # Both are taken at the log's own rows, since interpolating would smooth its noise away.
    rows = np.searchsorted(log.time, time).clip(0, len(log.time) - 1)
    steps = np.round((log.time[rows] - time[0]) / DT).astype(int).clip(0, len(time) - 1)
    real = np.hstack([log.setpoint[rows], log.gyro[rows], log.motors[rows]])
    both = np.array([real, np.hstack([flight.motion.setpoint, _flown(flight, mjcf)])[steps]])
    both[..., 6:] = np.abs(np.diff(both[..., 6:], axis=1, append=both[:, -1:, 6:]))
    return both[:, flight.flying]


def _flown(flight: Flight, mjcf: str) -> np.ndarray:
    """(steps, 7): the gyro and the motor commands."""
    steps = len(flight.flying)
    rows = np.add.outer(np.arange(-LEAD_IN, PIECE), np.arange(0, steps, PIECE)).clip(0, steps - 1)
    setpoints, collectives = flight.motion.setpoint[rows], flight.collective[rows]
    count = len(rows.T)
    sim = Simulator(Conditions(mjcf, PERFECT_IMU, World()), count, DT, pinned=True)
    sim.seed(0)
    sim.reset(np.arange(count), steady_speed(sim.airframe, np.tile(collectives[0, :, None], 4)))
    controller = with_tune(sim.airframe, flight.log.header)
    controller.reset(count)
    controller.ground.start_airborne()
    control, flown = quick(controller), np.empty((*rows.shape, 7))
    for setpoint, collective, row in zip(setpoints, collectives, flown, strict=True):
        motors = control(gyro=sim.gyro, setpoint=setpoint, collective=collective)
        row[:, :3], row[:, 3:] = sim.gyro, motors
        sim.step(motors)
    sim.check()
    return np.concatenate(flown[LEAD_IN:].swapaxes(0, 1))[:steps]


def judge(fit: Fit, replayed: Comparison | None) -> Verdict:
    findings = [x for each in fit.problem.flights for x in (*header_flaws(each.log), *each.flaws)]
    findings += [*_between_logs(fit), *_of_numbers(fit)]
    findings += _of_replay(*replayed) if replayed else ()
    flaws = [finding for finding in findings if finding.grade != "good"]
    return Verdict(
        grade=max((finding.grade for finding in findings), key=get_args(Grade).index),
        reasons=tuple(dict.fromkeys(x.reasons[0] for x in flaws or findings)),
        advice=" ".join(dict.fromkeys(x.advice for x in flaws)),
    )


def header_flaws(log: FlightLog) -> Iterator[Verdict]:
    """These are known before any fitting."""
    header = log.header
    if unmodelled := tune.unmodelled(header):
        reason = f"no gains can be tuned or exported, since it flew with {'; '.join(unmodelled)}"
        yield Verdict.of("rough", reason, "For gains, change that and log again.")
    if count := log.damaged_header_lines:
        second_d = "d_max" if len(tune.numbers_of(header, "d_max")) >= 3 else "d_min"
        lines = (*(f"{axis}PID" for axis in AXES), "ff_weight", second_d)
        lost = ", ".join(line for line in lines if len(tune.numbers_of(header, line)) < 3)
        effect = f"{lost} cannot be read" if lost else "some settings may be wrong"
        reason = f"the log's header has {count} damaged line{'s' * (count > 1)}, so {effect}"
        yield Verdict.of("poor" if lost else "rough", reason, "Erase the card, and log again.")


def _between_logs(fit: Fit) -> Iterator[Verdict]:
    """Each log should need the same numbers: its own thrust and turning, over the predicted."""
    motion, flying = fit.problem.motion, fit.problem.flying[:, None]
    if len(logs := (fit.problem.logs & flying).T) < 2:
        return
    if motion.accel is not None:
        gap = np.ptp([motion.accel[rows].mean() / fit.thrust[rows].mean() for rows in logs])
        yield _graded(gap, DOUBT, f"the logs' thrusts differ by {gap:.0%}", ONE_CRAFT)
    real = band_passed(motion.angular_acceleration * flying)[:, :2]
    predicted = real - band_passed(fit.unexplained * flying)[:, :2]
    if min(np.vdot(real[rows], predicted[rows]) for rows in logs) <= 0:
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
    return Verdict.of(get_args(Grade)[np.searchsorted(limits, value)], reason, advice)


def _what_a_rate_loop_feels(airframe: Airframe) -> np.ndarray:
    """Each axis's angular acceleration for a unit of command, and the motors' lag."""
    steady, reaction = effectiveness(airframe)
    lag = airframe.motor_lag
    return np.append(np.hypot(steady, 2 * np.pi * YAW_HZ * lag * reaction), lag)
