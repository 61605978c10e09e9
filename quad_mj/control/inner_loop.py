"""Both studies joined: a rate controller flies under the cascade's position loop."""

import numpy as np

from quad_mj.control.cascade import Cascade
from quad_mj.control.controller import Controller
from quad_mj.control.guidance import ATTITUDE, EULER, THRUST
from quad_mj.control.law import Sensors


class CascadeOverRates:
    """The attitude PD, Kd (Kp/Kd × error − rate), keeps its first half: it commands those rates."""

    task, policy = "spiral", None

    def __init__(self, cascade: Cascade, inner: Controller) -> None:
        self.law, self.inner, self.dt = cascade, inner, inner.dt
        self.attitude_gains = cascade.gains[9::2] / cascade.gains[10::2]

    def reset(self, count: int) -> None:
        self.law.reset(count)
        self.inner.reset(count)

    def step(self, sensors: Sensors) -> np.ndarray:
        errors, frame = self.law.errors(sensors, self.dt), self.law.airframe
        roll_rate, pitch_rate, yaw_rate = (self.attitude_gains * errors[:, ATTITUDE:][:, :3]).T
        roll, pitch = errors[:, EULER], errors[:, EULER + 1]
        sin, cos, turn = np.sin(roll), np.cos(roll), yaw_rate * np.cos(pitch)
        body_rates = (
            roll_rate - yaw_rate * np.sin(pitch),
            pitch_rate * cos + turn * sin,
            turn * cos - pitch_rate * sin,
        )
        collective = np.sqrt((errors[:, THRUST] * frame.mass / frame.full_thrust).clip(0, 1))
        commands = {"setpoint": np.column_stack(body_rates), "collective": collective}
        return self.inner.step({"gyro": sensors["gyro"], **commands})

    def signals(self) -> dict[str, np.ndarray]:
        return {"command": self.law.command, "memory": self.law.memory}
