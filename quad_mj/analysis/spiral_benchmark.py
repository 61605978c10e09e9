"""The spiral benchmark: the study's flight, its disturbed twin, two recoveries, 32 unseen draws."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from quad_mj.analysis.metrics import chatter, euler_angles, step_metrics
from quad_mj.control.guidance import TARGET
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks.missions import BENCHMARK, DISTURBED, HOVER, UNSEEN_SEED, Mission, draw_flight
from quad_mj.tasks.rig import Flight, Pilot, fly
from quad_mj.tasks.spiral_rig import SpiralRig

UNSEEN = 32
TILT = float(np.radians(20))
RECOVERIES = (
    Mission(HOVER, yaw=0, attitude=(TILT, 0, 0)),
    Mission(HOVER, yaw=0, attitude=(0, TILT, 0)),
)
RECORDED = (
    "pos",
    "vel",
    "quat",
    "rate",
    "gyro",
    "accelerometer",
    "ref_pos",
    "ref_vel",
    "ref_acc",
    "ref_yaw",
    "throttle",
    "rotor_speed",
    "command",
    "crashed",
    "memory",
)


def measure(pilot: Pilot, conditions: Conditions) -> dict[str, float | None]:
    """All the metrics. One whose flight crashed is None."""
    rng = np.random.default_rng(UNSEEN_SEED)
    missions = [BENCHMARK, DISTURBED, *RECOVERIES, *(draw_flight(rng) for _ in range(UNSEEN))]
    rig = started(conditions, missions, pilot.dt)
    flight = fly(rig, pilot, ("pos", "ref_pos", "quat", "throttle", "rotor_speed"))
    second, crashed = round(1 / pilot.dt), rig.crashed

    distance = np.linalg.norm(flight["pos"] - flight["ref_pos"], axis=2)
    rmse = np.array(
        [
            np.inf if crashed[n] else np.sqrt(np.mean(distance[: round(m.stop_s * second), n] ** 2))
            for n, m in enumerate(missions)
        ]
    )
    angles = euler_angles(flight["quat"][: 5 * second, :4])
    thrust = rig.sim.rotor_thrust(flight["rotor_speed"][-2 * second :])[:, 0].sum(axis=1)

    def unless_crashed(craft: int, values: dict[str, float]) -> dict[str, float | None]:
        return {key: None if crashed[craft] else float(value) for key, value in values.items()}

    def step(craft: int, axis: str, response: np.ndarray, size: float) -> dict[str, float | None]:
        found = step_metrics(response, tail=second)
        values = {
            f"{axis}_rise_s": float(found.rise) / second,
            f"{axis}_overshoot_pct": 100 * float(found.overshoot),
            f"{axis}_steady_state_rad": size * float(found.steady_state),
        }
        return unless_crashed(craft, values)

    unseen = float(np.median(rmse[-UNSEEN:]))
    hover = {"hover_error_m": distance[-2 * second :, 0].mean(), "hover_thrust_n": thrust.mean()}
    return {
        **unless_crashed(0, {"rmse_m": rmse[0]}),
        **unless_crashed(1, {"rmse_disturbed_m": rmse[1]}),
        "rmse_unseen_m": unseen if np.isfinite(unseen) else None,
        "crashes": int(crashed[-UNSEEN:].sum()),
        "benchmark_crashes": int(crashed[:-UNSEEN].sum()),
        **step(0, "yaw", angles[:, 0, 2] / BENCHMARK.yaw, BENCHMARK.yaw),
        **step(2, "roll", 1 - angles[:, 2, 0] / TILT, TILT),
        **step(3, "pitch", 1 - angles[:, 3, 1] / TILT, TILT),
        **unless_crashed(
            0, hover | {"chatter": chatter(flight["throttle"][:, 0]) / rig.sim.substeps}
        ),
    }


def record(pilot: Pilot, conditions: Conditions, mission: Mission = BENCHMARK) -> Flight:
    """Every signal of one craft, up to its crash if it has one."""
    rig = started(replace(conditions, accelerometer=True), [mission], pilot.dt)
    flight = {name: values[:, 0] for name, values in fly(rig, pilot, RECORDED).items()}
    flight["time"] = mission.start_s + np.arange(len(flight["pos"])) * pilot.dt
    flight["thrust"] = rig.sim.rotor_thrust(flight["rotor_speed"])
    targets = flight.pop("memory")[:, TARGET : TARGET + 2]
    flight["attitude_target"] = np.column_stack([targets, flight["ref_yaw"]])
    end = np.count_nonzero(flight["crashed"] == 0) + 1
    return {name: values[:end] for name, values in flight.items()}


def started(conditions: Conditions, missions: Sequence[Mission], dt: float) -> SpiralRig:
    rig = SpiralRig(conditions, len(missions), dt)
    rig.sim.seed(np.random.SeedSequence(UNSEEN_SEED, spawn_key=(2,)))
    rig.start(missions)
    return rig
