"""A fleet whose crafts RotorPy moves. Ours are only the starts, the reference and the estimate."""

import importlib
from collections import deque
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from rotorpy.vehicles.multirotor import Multirotor

from quad_mj.common.errors import QuadError
from quad_mj.sim.airframe import sheet
from quad_mj.sim.airframe.nominal import check_same_layout
from quad_mj.sim.arrays import to_body
from quad_mj.sim.conditions import Conditions, Imu, World
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import UNSEEN_SEED, Mission

CRAFTS = ("crazyflie", "crazyfliebrushless", "hummingbird")
EXACT_IMU = Imu(gyro_mean_deg_s=(0, 0, 0), gyro_std_deg_s=(0, 0, 0), accelerometer_std_m_s2=0)
ROUGH = World(
    position_noise_m=0.002, velocity_noise_m_s=0.02, attitude_noise_deg=0.3, estimate_delay_s=0.02
)
ROUGH_THROTTLE_DELAY_S = 0.01


def mjcf_of(craft: str) -> str:
    return sheet.convert(Path(__file__).with_name(f"{craft}.yaml"))[0]


class RotorPyFleet(TrackFleet):
    """MuJoCo never steps: its arrays only hold the state that RotorPy gives.

    RotorPy's quaternions are xyzw, and its first rotor is our last. So `np.roll` converts both.
    """

    def __init__(
        self, craft: str, missions: Sequence[Mission], controller: Any, rough: bool = False
    ) -> None:
        conditions = Conditions(mjcf_of(craft), EXACT_IMU, ROUGH if rough else World())
        check_same_layout("the controller", controller.airframe, conditions.airframe)
        super().__init__(conditions, len(missions), controller)
        parameters = importlib.import_module(f"rotorpy.vehicles.{craft}_params").quad_params
        self.vehicle = Multirotor(parameters, integrator_kwargs={"first_step": self.dt})
        self.max_tilt[:], ids = np.pi, np.arange(self.count)
        self.seed(UNSEEN_SEED, 0)
        self.start(missions, ids)

        equally_late = self.craft[ids]
        equally_late.lateness[:] = conditions.world.estimate_delay_s
        self.sim.change(ids, equally_late)
        ticks_late = rough * ROUGH_THROTTLE_DELAY_S / self.dt
        if not np.isclose(ticks_late, round(ticks_late)):
            raise QuadError(f"a rough flight needs a step that divides {ROUGH_THROTTLE_DELAY_S} s")
        self.on_their_way = deque([self.sim.rotor_speed.copy()] * round(ticks_late))

    def step(self, throttle: np.ndarray) -> None:
        self.on_their_way.append(throttle.copy())
        sim, top_speed = self.sim, self.vehicle.rotor_speed_max
        commands = top_speed * np.roll(self.on_their_way.popleft(), 1, axis=1)
        for k in np.flatnonzero(~self.crashed & (self.tick < self.end)):
            new = self.vehicle.step(self._state(int(k)), {"cmd_motor_speeds": commands[k]}, self.dt)
            sim.pos[k], sim.vel[k], sim.rate[k] = new["x"], new["v"], new["w"]
            sim.quat[k] = np.roll(new["q"], 1)
            sim.rotor_speed[k] = np.roll(new["rotor_speeds"], -1) / top_speed
        self.advance()
        if self.estimate:
            self.estimate.advance()

    @property
    def gyro(self) -> np.ndarray:
        return self.rate

    @property
    def accel(self) -> np.ndarray:
        speeds = self.vehicle.rotor_speed_max * np.roll(self.rotor_speed, 1, axis=1)
        wrenches = map(
            self.vehicle.compute_body_wrench, self.rate, speeds, to_body(self.quat, self.vel)
        )
        return np.array([force for force, _ in wrenches]) / self.vehicle.mass

    def _state(self, k: int) -> dict[str, np.ndarray]:
        sim = self.sim
        return {
            "x": sim.pos[k],
            "v": sim.vel[k],
            "q": np.roll(sim.quat[k], -1),
            "w": sim.rate[k],
            "wind": np.zeros(3),
            "rotor_speeds": self.vehicle.rotor_speed_max * np.roll(sim.rotor_speed[k], 1),
        }
