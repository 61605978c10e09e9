"""The spiral benchmark: the study's flight, its disturbed twin, two recoveries, 32 unseen draws."""

from typing import Any

import numpy as np

from quad_mj.analysis.metrics import chatter, step_metrics
from quad_mj.common import QuadError, files
from quad_mj.common.checking import Config
from quad_mj.control import Controller
from quad_mj.control.classical.cascade import Cascade, CascadeOverRates
from quad_mj.saved.storage import Folder
from quad_mj.sim import Conditions
from quad_mj.sim.arrays import euler_angles
from quad_mj.tasks import Metrics, fly, published
from quad_mj.tasks.track import missions, pids
from quad_mj.tasks.track.benchmark import CHATTER_STEP_S, FreeFlightBenchmark
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import BENCHMARK, HOVER, Mission

UNSEEN = 32  # flights, and in an imperfect world as many crafts
TILT = float(np.radians(20))
FLIGHTS = {
    "spiral": BENCHMARK,
    "disturbed": missions.DISTURBED,
    "roll": Mission(HOVER, yaw=0, attitude=(TILT, 0, 0)),
    "pitch": Mission(HOVER, yaw=0, attitude=(0, TILT, 0)),
}
HEADINGS = {
    "rmse_m": "RMSE (m)",
    "rmse_disturbed_m": "disturbed (m)",
    "rmse_unseen_m": "unseen (m)",
    "crashes": "unseen crashes",
    "benchmark_crashes": "other crashes",
    "yaw_rise_s": "yaw rise (s)",
    "yaw_overshoot_pct": "yaw overshoot (%)",
    "yaw_steady_state_rad": "yaw steady (rad)",
    "hover_error_m": "hover error (m)",
    "hover_thrust_n": "hover thrust (N)",
}


class SpiralBenchmark(FreeFlightBenchmark):
    """In an imperfect world the same drawn crafts fly every flight; a figure is their median."""

    title, headings, main_metric = "spiral benchmark", HEADINGS, "rmse_unseen_m"
    baselines: tuple[str, ...] = ("geometric", "pid_tuned", "pid")
    drawn = ("position_errors", "path")
    recorded, crafts = BENCHMARK, UNSEEN

    def recorded_as(self, conditions: Conditions) -> str:
        by = f", by the first of {UNSEEN} drawn crafts" * bool(self.crafts_in(conditions))
        return f"the study's own flight{by}"

    def measure(self, controller: Controller, conditions: Conditions) -> Metrics:
        rng, drawn = np.random.default_rng(missions.UNSEEN_SEED), self.crafts_in(conditions)
        crafts = drawn or 1
        flown = [mission for mission in FLIGHTS.values() for _ in range(crafts)]
        flown += [missions.draw_flight(rng) for _ in range(UNSEEN)]
        fleet = TrackFleet.on(flown, controller, conditions, distinct=drawn)
        signals = ("distance", "quat", "throttle", "rotor_speed")
        flight, second = fly(fleet, controller, signals, dtype=np.float32), round(1 / fleet.dt)
        of = {name: slice(k * crafts, (k + 1) * crafts) for k, name in enumerate(FLIGHTS)}
        of["unseen"] = slice(-UNSEEN, None)

        def median(name: str, values: np.ndarray) -> float | None:
            middle = float(np.median(np.where(fleet.crashed[of[name]], np.inf, values)))
            return middle if np.isfinite(middle) else None

        def step(name: str, axis: str, response: np.ndarray, size: float) -> Metrics:
            found = step_metrics(response[:, of[name]], tail=second)
            return {
                f"{axis}_rise_s": median(name, found.rise / second),
                f"{axis}_overshoot_pct": median(name, 100 * found.overshoot),
                f"{axis}_steady_state_rad": median(name, size * found.steady_state),
            }

        distance, throttle = flight["distance"].astype(float), flight["throttle"][:, of["spiral"]]
        stops = (round(mission.stop_s / fleet.dt) for mission in flown)
        rmse = np.sqrt([np.mean(distance[:stop, n] ** 2) for n, stop in enumerate(stops)])
        roll, pitch, yaw = np.moveaxis(
            euler_angles(flight["quat"][: 5 * second].astype(float)), 2, 0
        )
        thrust = fleet.sim.rotor_thrust(flight["rotor_speed"][-2 * second :]).sum(axis=2)
        return {
            "rmse_m": median("spiral", rmse[of["spiral"]]),
            "rmse_disturbed_m": median("disturbed", rmse[of["disturbed"]]),
            "rmse_unseen_m": median("unseen", rmse[of["unseen"]]),
            "crashes": int(fleet.crashed[-UNSEEN:].sum()),
            "benchmark_crashes": int(fleet.crashed[:-UNSEEN].sum()),
            **step("spiral", "yaw", yaw / BENCHMARK.yaw, BENCHMARK.yaw),
            **step("roll", "roll", 1 - roll / TILT, TILT),
            **step("pitch", "pitch", 1 - pitch / TILT, TILT),
            "hover_error_m": median("spiral", distance[-2 * second :, of["spiral"]].mean(axis=0)),
            "hover_thrust_n": median("spiral", thrust[:, of["spiral"]].mean(axis=0)),
            "chatter": median("spiral", chatter(throttle) * CHATTER_STEP_S / fleet.dt),
        }

    def reference_rows(self, agent: str, conditions: Conditions) -> dict[str, Metrics]:
        return published.SPIRAL.nearest_row(agent, conditions)


class OverRates(SpiralBenchmark):
    """The craft is the inner controller's."""

    baselines = ()

    def __init__(self, inner: str) -> None:
        self.name, self.run = inner, Folder.find(inner)
        self.mjcf, self.title = self.run.mjcf, f"{self.title} over {inner}"
        if "collective" not in self.run.controller().inputs:
            raise QuadError(
                f"inner={inner} does not follow a commanded throttle: "
                "use rate/flight, a run with experiment=flight, or a rate PID"
            )

    def default_config(self, trained: Config) -> Config:
        return trained | {"airframe": files.read_yaml(self.run.path / "config.yaml")["airframe"]}

    def adapted(self, label: str, controller: Any) -> tuple[str, Any]:
        if not isinstance(controller, Cascade):
            raise QuadError("inner= needs a cascade with fixed gains, such as spiral/pid_tuned")
        inner = self.run.controller()
        cascade = pids.carried_over(controller, inner.airframe, controller.feedforward)
        return f"{label} over {self.name}", CascadeOverRates(cascade, inner)
