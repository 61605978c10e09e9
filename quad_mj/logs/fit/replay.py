"""A log's own gains and sticks, flown on the fitted craft, beside the real flight.

The air and the gyro's noise are the airframe's own random ones. Nothing else comes from the log.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from quad_mj.analysis.metrics import by_axis
from quad_mj.control.betaflight import tune as betaflight_tune
from quad_mj.control.betaflight.controller import Betaflight
from quad_mj.control.betaflight.tune import highest_gains, version_of
from quad_mj.control.jit import quick
from quad_mj.logs.fit.airborne import Flight
from quad_mj.logs.fit.motion import DT, slope
from quad_mj.sim.conditions import Conditions, Imu, World
from quad_mj.sim.dynamics import steady_speed
from quad_mj.sim.simulator import Simulator

PIECE, LEAD_IN = 3000, 1000  # steps. Pieces fly side by side, each after a lead-in to settle
PERFECT_IMU = Imu(gyro_mean_deg_s=(0, 0, 0), gyro_std_deg_s=(0, 0, 0), accelerometer_std_m_s2=0)


@dataclass(frozen=True)
class Response:
    """What a craft did under these setpoints, at each step of flight."""

    setpoint: np.ndarray
    gyro: np.ndarray
    motor_changes: np.ndarray  # their size in one step

    @classmethod
    def of(cls, tables: list[np.ndarray]) -> "Response":
        return cls(*np.hsplit(np.vstack(tables), (3, 6)))

    @property
    def metrics(self) -> dict[str, float]:
        errors = np.degrees(np.abs(self.gyro - self.setpoint))
        return by_axis("mae_deg_s", errors) | {"chatter": float(self.motor_changes.mean())}


class Comparison(NamedTuple):
    real: Response
    replayed: Response


def compare(flights: list[Flight], mjcf: str) -> Comparison | None:
    """Over the flights whose controller is known."""
    real, replayed = [], []
    for flight in filter(can_replay, flights):
        log, time = flight.log, flight.motion.time
        assert log.gyro is not None and log.motors is not None
        # Both are taken at the log's own rows, since interpolating would smooth its noise away.
        rows = np.searchsorted(log.time, time).clip(0, len(log.time) - 1)
        steps = np.round((log.time[rows] - time[0]) / DT).astype(int).clip(0, len(time) - 1)
        gyro, motors = (x[steps] for x in _flown(flight, mjcf))
        real.append(_in_flight(flight, log.setpoint[rows], log.gyro[rows], log.motors[rows]))
        replayed.append(_in_flight(flight, flight.motion.setpoint[steps], gyro, motors))
    return Comparison(Response.of(real), Response.of(replayed)) if real else None


def can_replay(flight: Flight) -> bool:
    header = flight.log.header
    is_known = betaflight_tune.has_tune(header) and not betaflight_tune.unmodelled(header)
    return is_known and bool(flight.motion.setpoint.size)


def _in_flight(
    flight: Flight, setpoint: np.ndarray, gyro: np.ndarray, motors: np.ndarray
) -> np.ndarray:
    return np.hstack([setpoint, gyro, DT * np.abs(slope(motors))])[flight.flying]


def _flown(flight: Flight, mjcf: str) -> tuple[np.ndarray, np.ndarray]:
    """The gyro and the motor commands, at each of the flight's steps."""
    steps, header = len(flight.flying), flight.log.header
    rows = np.add.outer(np.arange(-LEAD_IN, PIECE), np.arange(0, steps, PIECE)).clip(0, steps - 1)
    setpoints, collectives, count = (
        flight.motion.setpoint[rows],
        flight.collective[rows],
        len(rows.T),
    )
    sim = Simulator(Conditions(mjcf, PERFECT_IMU, World()), count, DT, pinned=True)
    sim.seed(0)
    sim.reset(np.arange(count), steady_speed(sim.airframe, np.tile(collectives[0, :, None], 4)))
    options = betaflight_tune.options_of(header).model_dump()
    gains = betaflight_tune.gains_of(header) * (highest_gains(version_of(header)) > 0)
    controller = Betaflight(sim.airframe, gains, options)
    controller.reset(count)
    controller.ground.start_airborne()
    control, flown = quick(controller), np.empty((*rows.shape, 7))
    for setpoint, collective, row in zip(setpoints, collectives, flown, strict=True):
        motors = control(gyro=sim.gyro, setpoint=setpoint, collective=collective)
        row[:, :3], row[:, 3:] = sim.gyro, motors
        sim.step(motors)
    sim.check()
    whole = np.concatenate(flown[LEAD_IN:].swapaxes(0, 1))[:steps]
    return whole[:, :3], whole[:, 3:]
