"""Fly a pilot's logged commands, and set the result beside the real craft's."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from scipy.spatial.transform import Rotation

from quad_mj import logs
from quad_mj.analysis.metrics import by_axis, chatter
from quad_mj.common import QuadError
from quad_mj.common.checking import Config, Count, Section, checked
from quad_mj.control import Controller
from quad_mj.control.betaflight import tune
from quad_mj.control.betaflight.controller import Betaflight, with_tune
from quad_mj.control.ground import SHARE_OF_HOVER, STILL_RAD_S
from quad_mj.sim import Airframe, Conditions, World
from quad_mj.sim.arrays import norm
from quad_mj.tasks import Benchmark, Figure, Flight, Metrics, fly
from quad_mj.tasks.rate.benchmark import BENCHMARK_SEED, TRACKING_HEADINGS, tracking
from quad_mj.tasks.rate.commands import Commands
from quad_mj.tasks.rate.fleet import SAMPLE_S, RateFleet

RECORDED = ("quat", "rate", "setpoint", "rotor_speed", "throttle")  # a log may be hours long
PIECE_MS, LEAD_IN_MS = 3000, 1000  # a lead-in is flown, so that the controller settles, and dropped


class Options(Section):
    setpoints: Path
    throttle: Literal["hover", "pilot"] = "hover"
    flight: Count | None = None
    time_unit: Literal["s", "ms", "us"] | None = None
    rate_unit: Literal["deg/s", "0.1deg/s", "rad/s"] | None = None


class LoggedFleet(RateFleet):
    """The ground holds each craft still until its `lift_off_ms`."""

    lift_off_ms: np.ndarray | float = 0

    def step(self, throttle: np.ndarray) -> None:
        super().step(throttle)
        self.sim.rate[self.tick * self.dt < self.lift_off_ms * SAMPLE_S] = 0


class Replay(Benchmark):
    headings, main_metric = TRACKING_HEADINGS, "mae_deg_s"
    baselines: tuple[str, ...] = ("pid_tuned", "pid")
    sample_s, is_one_flight, remakes_baselines = SAMPLE_S, True, True

    def __init__(self, **given: Any) -> None:
        if "setpoints" not in given:
            raise QuadError(f"{min(given)}= applies to a log: add setpoints=FILE")
        self.options = options = checked(Options, given)
        path = options.setpoints.expanduser()
        self.log = log = logs.read(path, options.time_unit, options.rate_unit, options.flight)
        has_throttle = log.throttle is not None and abs(log.throttle - 0.5).max() <= 0.5
        if options.throttle == "pilot" and not has_throttle:
            raise QuadError(f"throttle=pilot: {path} has no throttle column that runs from 0 to 1")
        self.notes = tuple(log.notes)
        self.title = f"{log.time[-1]:.0f} s of {path.name} at {options.throttle} throttle"
        self._last: tuple[Any, Conditions, Flight] | None = None

    def set_beside_firmware(self, baselines: tuple[str, ...]) -> None:
        """A tune that is not modelled is left out, so that the others can still fly the log."""
        if found := "; ".join(tune.unmodelled(self.log.header)):
            self.notes = (*self.notes, f"betaflight is left out, since its model lacks: {found}.")
            baselines = tuple(name for name in baselines if name != "betaflight")
        self.baselines, self.remakes_baselines = baselines, False

    def default_config(self, trained: Config) -> Config:
        """A log is replayed on one craft, and one random draw would say little."""
        return trained | {"world": World().model_dump()}

    def adapted(self, label: str, controller: Any) -> tuple[str, Any]:
        if self.options.throttle == "pilot" and "collective" not in controller.inputs:
            raise QuadError(f"throttle=pilot: {label} chooses its own thrust; use rate/flight")
        is_open = isinstance(controller, Betaflight) and controller.takes_log_tune
        if is_open and tune.has_tune(self.log.header):
            tune.check_modelled(self.log.header)
            return label, with_tune(controller.airframe, self.log.header)
        return label, controller

    def commands(self, airframe: Airframe) -> Commands:
        log, duration = self.log, round(1000 * self.log.time[-1]) + 1
        collective: Any = airframe.hover_throttle
        if self.options.throttle == "pilot":  # Betaflight's throttle starts at the motors' idle
            throttle = np.asarray(log.throttle)
            collective = tune.collective_of(log.header, throttle) if log.header else throttle
        return Commands(1000 * log.time[None], log.setpoint[None], collective, duration)

    def example(self, controller: Controller, conditions: Conditions) -> RateFleet:
        return self._fleet(self.commands(conditions.airframe), controller, conditions)

    def _fleet(self, cut: Commands, controller: Controller, conditions: Conditions) -> RateFleet:
        crafts = None if conditions.world == World() else 1  # all pieces fly the one that is drawn
        fleet = LoggedFleet.on(cut, controller, conditions, BENCHMARK_SEED, distinct=crafts)
        log, craft = self.log, conditions.airframe
        if log.gyro is not None:  # the real craft was still at first, at a throttle too low to fly
            is_lifting = self.commands(craft).collective > SHARE_OF_HOVER * craft.hover_throttle
            first = (is_lifting | (norm(log.gyro) > 2 * STILL_RAD_S)).argmax()
            fleet.lift_off_ms = 1000 * log.time[first] - PIECE_MS * np.arange(fleet.count)
        return fleet

    def record(self, controller: Controller, conditions: Conditions) -> Flight:
        """The flight that `measure` has just flown is not flown again."""
        if self._last and self._last[0] is controller and self._last[1] == conditions:
            return self._last[2]
        whole = self.commands(conditions.airframe)
        cut = in_pieces(whole, conditions.airframe.hover_throttle)
        fleet = self._fleet(cut, controller, conditions)
        flown = fly(fleet, controller, RECORDED, SAMPLE_S)
        flown["thrust"] = fleet.sim.rotor_thrust(flown["rotor_speed"])
        flight = stitched(flown, whole.duration_ms)
        shape = flight["rate"].shape
        flight["time"] = SAMPLE_S * np.arange(shape[0])
        flight["pos"] = np.broadcast_to(0.0, shape)
        flight["gyro_bias"] = np.broadcast_to(fleet.gyro_bias[0], shape)
        self._last = controller, conditions, flight
        return flight

    def measure(self, controller: Controller, conditions: Conditions) -> Metrics:
        flight = self.record(controller, conditions)
        error = flight["rate"] + flight["gyro_bias"] - flight["setpoint"]
        return tracking(error, flight["throttle"])

    def reference_rows(self, agent: str, conditions: Conditions) -> dict[str, Metrics]:
        if self.log.gyro is None:
            return {}
        error = np.degrees(self.log.gyro - self.log.setpoint)
        real = by_axis("mae_deg_s", np.abs(error)) | by_axis("mse_deg2_s2", error**2)
        if (motors := self.log.motors) is not None:
            every_ms = np.arange(0, self.log.time[-1], SAMPLE_S)
            motors = np.column_stack([np.interp(every_ms, self.log.time, x) for x in motors.T])
            real |= {"throttle": float(motors.mean()), "chatter": float(chatter(motors))}
        return {"the real craft": real}

    def comparison(self, flights: Mapping[str, Flight]) -> Figure:
        from quad_mj.tasks.rate import figures  # matplotlib is slow to import

        return figures.replay(self.log, flights)

    def figures(self, flights: Mapping[str, Flight], airframe: Airframe) -> dict[str, Figure]:
        return {"replay": self.comparison(flights)}


def in_pieces(whole: Commands, hover: float) -> Commands:
    """One long flight as pieces that fly side by side, which is many times quicker.

    Piece k starts k × `PIECE_MS` into the flight, so the first one keeps its lead-in.
    """
    if whole.duration_ms <= (length := LEAD_IN_MS + PIECE_MS):
        return whole
    starts = np.arange(0, whole.duration_ms - LEAD_IN_MS, PIECE_MS)
    (knots_ms,), ticks = whole.times_ms, np.tile(np.arange(float(length)), (len(starts), 1))
    (throttle,) = np.broadcast_to(whole.collective, whole.times_ms.shape)
    signals = (throttle, *whole.setpoint[0].T)
    collective, *rates = (np.interp(starts[:, None] + ticks, knots_ms, x) for x in signals)
    # A controller remembers that it has taken off, so remind it of the highest throttle so far.
    highest = np.interp(starts, knots_ms, np.maximum.accumulate(throttle))
    collective[:, 0] = np.maximum(collective[:, 0], np.minimum(highest, hover))
    return Commands(ticks, np.stack(rates, axis=-1), collective, length)


def stitched(pieces: Flight, duration_ms: int) -> Flight:
    """From signals of (time, piece, …). Each piece is turned to go on from the last's attitude."""
    quat = pieces["quat"]
    for piece in range(1, quat.shape[1]):
        end = Rotation.from_quat(quat[-1, piece - 1], scalar_first=True)
        own = Rotation.from_quat(quat[:, piece], scalar_first=True)
        quat[:, piece] = (end * own[LEAD_IN_MS - 1].inv() * own).as_quat(scalar_first=True)
    return {
        name: np.concatenate([x[:LEAD_IN_MS, 0], *x[LEAD_IN_MS:].swapaxes(0, 1)])[:duration_ms]
        for name, x in pieces.items()
    }
