"""RAPTOR as one of our controllers: one recurrent policy for unknown crafts, with no preview.

Eschmann, Albani and Loianno, "RAPTOR: a foundation policy for quadrotor control", 2025.
"""

import numpy as np
from foundation_policy import Raptor as Policy

from quad_mj.sim.airframe import mjcf
from quad_mj.sim.arrays import to_body

MOST_ERROR_M, MOST_ERROR_M_S = 0.5, 2.0  # that it is shown, on each axis


class Raptor:
    task, dt, preview_s = "track", 0.01, ()
    inputs = ("pos", "vel", "quat", "gyro", "ref_pos", "ref_vel")

    def __init__(self) -> None:
        self.policy = Policy()
        self.airframe = mjcf.describe(mjcf.shipped("crazyflie"))  # only for its layout

    def reset(self, count: int) -> None:
        self.policy.reset()
        self.action = np.zeros((count, 4))

    def __call__(self, **inputs: np.ndarray) -> np.ndarray:
        pos_error = (inputs["pos"] - inputs["ref_pos"]).clip(-MOST_ERROR_M, MOST_ERROR_M)
        vel_error = (inputs["vel"] - inputs["ref_vel"]).clip(-MOST_ERROR_M_S, MOST_ERROR_M_S)
        rotation_rows = [to_body(inputs["quat"], axis) for axis in np.eye(3)]
        seen = np.hstack([pos_error, *rotation_rows, vel_error, inputs["gyro"], self.action])
        self.action = self.policy.evaluate_step(seen).clip(-1, 1)
        return (self.action + 1) / 2
