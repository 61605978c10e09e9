"""Fly a pilot's logged commands, and set the result beside the real craft's."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from quad_mj import logs
from quad_mj.analysis.metrics import by_axis
from quad_mj.checking import Count, Section, checked
from quad_mj.control.inputs import Controller
from quad_mj.errors import QuadError
from quad_mj.settings import Config
from quad_mj.sim.airframe import Airframe
from quad_mj.sim.conditions import Conditions, World
from quad_mj.tasks.fleet import Flight, fly
from quad_mj.tasks.rate.benchmark import BENCHMARK_SEED, PulseBenchmark, tracking
from quad_mj.tasks.rate.commands import Commands
from quad_mj.tasks.rate.fleet import SAMPLE_S, RateFleet
from quad_mj.tasks.task import Benchmark, Metrics

if TYPE_CHECKING:
    from matplotlib.figure import Figure

HEADINGS = {
    "mae_deg_s": "MAE (deg/s)",
    **{f"mae_deg_s_{axis}": axis for axis in ("roll", "pitch", "yaw")},
    "mse_deg2_s2": "MSE (deg²/s²)",
    "throttle": "throttle",
    "chatter": "chatter",
}
RECORDED = ("quat", "rate", "setpoint", "rotor_speed", "throttle")  # a log may be hours long


class Options(Section):
    setpoints: Path
    throttle: Literal["hover", "pilot"] = "hover"
    flight: Count | None = None
    time_unit: Literal["s", "ms", "us"] | None = None
    rate_unit: Literal["deg/s", "0.1deg/s", "rad/s"] | None = None


class Replay(Benchmark):
    headings, main_metric, baselines = HEADINGS, "mae_deg_s", PulseBenchmark.baselines
    sample_s, is_one_flight = SAMPLE_S, True

    def __init__(self, **given: Any) -> None:
        if "setpoints" not in given:
            raise QuadError(f"{min(given)}= applies to a log: add setpoints=FILE")
        self.options = options = checked(Options, given)
        path = options.setpoints.expanduser()
        self.log = log = logs.read(path, options.time_unit, options.rate_unit, options.flight)
        if options.throttle == "pilot" and (
            log.throttle is None or abs(log.throttle - 0.5).max() > 0.5
        ):
            raise QuadError(f"throttle=pilot: {path} has no throttle column that runs from 0 to 1")
        self.notes = tuple(log.notes)
        self.title = f"{log.time[-1]:.0f} s of {path.name} at {options.throttle} throttle"
        self._last: tuple[Any, Conditions, Flight] | None = None

    def default_config(self, trained: Config) -> Config:
        """A log is replayed on one craft, and one random draw would say little."""
        return trained | {"world": World().model_dump()}

    def adapted(self, label: str, controller: Any) -> tuple[str, Any]:
        if self.options.throttle == "pilot" and "collective" not in controller.inputs:
            raise QuadError(f"throttle=pilot: {label} chooses its own thrust; use rate/flight")
        return label, controller

    def example(self, controller: Controller, conditions: Conditions) -> RateFleet:
        log, hover = self.log, conditions.airframe.hover_throttle
        collective = hover if self.options.throttle == "hover" else np.asarray(log.throttle)
        duration = round(1000 * log.time[-1]) + 1
        commands = Commands(1000 * log.time[None], log.setpoint[None], collective, duration)
        return RateFleet.on(commands, controller, conditions, BENCHMARK_SEED)

    def record(self, controller: Controller, conditions: Conditions) -> Flight:
        """The flight that `measure` has just flown is not flown again."""
        if self._last and self._last[0] is controller and self._last[1] == conditions:
            return self._last[2]
        fleet = self.example(controller, conditions)
        flight = {name: x[:, 0] for name, x in fly(fleet, controller, RECORDED, SAMPLE_S).items()}
        shape = flight["rate"].shape
        flight["thrust"] = fleet.sim.rotor_thrust(flight["rotor_speed"])
        flight["time"] = SAMPLE_S * np.arange(shape[0])
        flight["pos"] = np.broadcast_to(0.0, shape)
        flight["gyro_bias"] = np.broadcast_to(fleet.gyro_bias, shape)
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
        return {"the real craft": real}

    def comparison(self, flights: Mapping[str, Flight]) -> "Figure":
        from quad_mj.tasks.rate import figures  # matplotlib is slow to import

        return figures.replay(self.log, flights)

    def figures(self, flights: Mapping[str, Flight], airframe: Airframe) -> dict[str, "Figure"]:
        return {"replay": self.comparison(flights)}
