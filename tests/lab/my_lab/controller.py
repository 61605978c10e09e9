import numpy as np


class Mine:
    """A PD controller on the body rates."""

    task = "rate"
    dt = 0.002  # it is called this often, and its output is held in between
    inputs = ("gyro", "setpoint")

    def __init__(self, airframe, kp=0.4, kd=0.004):
        self.airframe, self.kp, self.kd = airframe, kp, kd

    def reset(self, n):
        self.last_gyro = np.zeros((n, 3))

    def __call__(self, gyro, setpoint):
        acceleration = (gyro - self.last_gyro) / self.dt
        self.last_gyro = gyro
        demand = self.kp * (setpoint - gyro) - self.kd * acceleration
        return self.airframe.hover_throttle + demand @ self.airframe.mixer_signs.T
