import numpy as np

import quad_mj


class Sines(quad_mj.RateTask):
    """Train on sine waves in place of steps."""

    highest_hz: float

    def draw_commands(self, rng, count, airframe):
        times_ms = np.arange(0.0, 1000, 5)
        hz = rng.uniform(0.5, self.highest_hz, (count, 1, 3))
        size = np.radians(rng.normal(0, self.setpoint_std_deg_s, (count, 1, 3)))
        setpoint = size * np.sin(2 * np.pi * hz * times_ms[:, None] / 1000)
        times_ms = np.tile(times_ms, (count, 1))
        return quad_mj.Commands(times_ms, setpoint, airframe.hover_throttle, duration_ms=1000)
