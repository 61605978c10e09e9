"""A fleet whose crafts RotorPy moves. Ours are only the starts, the reference and the estimate."""

import importlib
from collections import deque
from collections.abc import Mapping, Sequence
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
        self.parameters = importlib.import_module(f"rotorpy.vehicles.{craft}_params").quad_params
        self.vehicle = Multirotor(self.parameters, integrator_kwargs={"first_step": self.dt})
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
        commands, state = self.commands(throttle), self.rotorpy_state()
        for k in np.flatnonzero(self.is_flying):
            own = {name: values[k] for name, values in state.items()}
            new = self.vehicle.step(own, {"cmd_motor_speeds": commands[k]}, self.dt)
            for name, values in state.items():
                values[k] = new[name]
        self.move_to(state)

    @property
    def is_flying(self) -> np.ndarray:
        return ~self.crashed & (self.tick < self.end)

    def commands(self, throttle: np.ndarray) -> np.ndarray:
        """Send these throttles, and give the rotor speeds that are asked for in this step."""
        self.on_their_way.append(throttle.copy())
        return self.vehicle.rotor_speed_max * np.roll(self.on_their_way.popleft(), 1, axis=1)

    def rotorpy_state(self) -> dict[str, np.ndarray]:
        sim = self.sim
        return {
            "x": sim.pos.copy(),
            "v": sim.vel.copy(),
            "q": np.roll(sim.quat, -1, axis=1),
            "w": sim.rate.copy(),
            "wind": np.zeros((self.count, 3)),
            "rotor_speeds": self.vehicle.rotor_speed_max * np.roll(sim.rotor_speed, 1, axis=1),
        }

    def move_to(self, state: Mapping[str, np.ndarray]) -> None:
        """End a step. A craft that has crashed or has finished stays where it was."""
        self.crashed |= ~np.isfinite(np.hstack(list(state.values()))).all(axis=1) & self.is_flying
        sim, moved = self.sim, self.is_flying
        sim.pos[moved], sim.vel[moved], sim.rate[moved] = (state[name][moved] for name in "xvw")
        sim.quat[moved] = np.roll(state["q"][moved], 1, axis=1)
        speeds = np.roll(state["rotor_speeds"][moved], -1, axis=1)
        sim.rotor_speed[moved] = speeds / self.vehicle.rotor_speed_max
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
