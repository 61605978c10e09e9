"""The range of crafts that a generalist flies: whether a craft is in it, and drawing from it."""

from typing import Any

import numpy as np

from quad_mj.common import QuadError
from quad_mj.sim.airframe.nominal import GRAVITY, Airframe
from quad_mj.sim.crafts import Crafts

# Authority is the most angular acceleration from steady rotors.
RANGE = {
    "thrust to weight": (1.6, 12.0),  # that it can keep up
    "roll or pitch authority in rad/s²": (40.0, 2000.0),
    "that authority over thrust to weight": (12.0, 600.0),
    "ratio of roll to pitch authority": (0.5, 2.0),
    "yaw's share of that authority": (0.03, 0.75),
    "yaw's share with the rotors' reaction": (0.03, 1.5),
    "motor lag in s": (0.005, 0.16),
    "ratio of the lag downwards to that upwards": (1.0, 3.0),
    "speed curve": (0.6, 1.35),
    "battery sag": (0.0, 0.33),
    "delay and gyro filter in s": (0.0, 0.012),
}
REAL_SHARE, NOISY_SHARE = 0.65, 0.75  # have real rotors, and have noisy sensors
EDGES = 0.8  # of a beta distribution: below 1, the ends of a range come up more than its middle


def check_in_range(airframe: Airframe) -> None:
    """Refuse a craft that is outside `RANGE`."""
    (roll, pitch, yaw), lift = airframe.authority, airframe.most_load
    tilt = np.sqrt(roll * pitch)
    numbers = (
        *(lift, tilt, tilt / lift, roll / pitch, yaw / tilt, airframe.peak_authority[2] / tilt),
        *(airframe.lag.mean(), airframe.lag_ratio.mean(), airframe.speed_curve),
        *(airframe.battery_sag, airframe.latency),
    )
    for (name, (low, high)), number in zip(RANGE.items(), numbers, strict=True):
        if not low <= round(number, 6) <= high:
            raise QuadError(
                f"{airframe.name} is outside the generalist's range: its {name} is {number:.3g}, "
                f"and must be {low:g} to {high:g}; train for it with experiment=specialist"
            )


def draw_crafts(rng: np.random.Generator, count: int, layout: Airframe) -> Crafts:
    """Over `RANGE`, with this airframe's motors. Mass and size matter only to the world."""

    def even(low: Any, high: Any) -> np.ndarray:
        return rng.uniform(low, high, (count, 1))

    def spread(low: Any, high: Any) -> np.ndarray:
        return low * (high / low) ** rng.beta(EDGES, EDGES, (count, 1))

    def some(share: float) -> np.ndarray:
        return even(0, 1) < share

    lifts, tilts, sizes, ratios, yaws, peaks, lags, slower, curves, sags, _ = RANGE.values()
    crafts, is_real, lift = Crafts.of([layout])[[0] * count], some(REAL_SHARE), spread(*lifts)
    tilt = spread(np.maximum(tilts[0], sizes[0] * lift), np.minimum(tilts[1], sizes[1] * lift))
    crafts.lag = lag = np.maximum(spread(*lags), spread(*lags) * some(0.5))  # few are very quick
    crafts.lag_down = np.minimum(lag * spread(*slower) ** is_real, np.maximum(lag, 0.2))
    crafts.speed_curve = np.where(is_real, even(*curves), 1)
    crafts.battery_sag = is_real * even(*sags)
    full_lift = lift / (1 - crafts.battery_sag) ** (2 * crafts.speed_curve)

    # The radius of gyration is about a rotor's lever. A five-inch's is 7 cm, and it weighs 0.6 kg.
    gyration = spread(0.9, 1.6) * full_lift * GRAVITY / (2 * tilt)
    crafts.mass = mass = spread(0.5, 2) * 0.6 * (gyration / 0.07) ** 2
    ratio, yaw = np.sqrt(spread(*ratios)), spread(*yaws)
    shape = np.hstack([1 / ratio, ratio, even(0.75, 1) * (ratio + 1 / ratio)])
    moments = mass * gyration**2 * shape
    crafts.inertia = moments[..., None] * np.eye(3)
    torques = 2 * tilt * np.hstack([ratio, 1 / ratio, yaw]) * moments
    shares = layout.wrench / np.abs(layout.wrench).sum(axis=1, keepdims=True)
    crafts.wrench = np.hstack([full_lift * mass * GRAVITY, torques])[..., None] * shares
    reaction = is_real * np.minimum(spread(0.5, 15), peaks[1] / yaw - 1)  # over the steady yaw
    crafts.rotor_momentum = 0
    crafts.rotor_momentum[:, 2] = -reaction * (lag + crafts.lag_down) / 2 * crafts.wrench[:, 3]

    crafts.rotor_drag = even(0, 1.2) * some(0.9) * mass / (4 * crafts.hover_speed)
    crafts.gyro_filter = is_real * some(0.5) * even(0, 0.004)
    is_noisy = some(NOISY_SHARE)
    crafts.vibration = is_real * is_noisy * np.radians(even(0, 2)) / crafts.hover_speed
    crafts.rough_air = is_real * is_noisy * some(0.4) * even(0, 0.007) * tilt * (1, 1, 0.25)
    crafts.accel_deviation = is_real * is_noisy * spread(0.05, 1.5)
    crafts.accel_bias = is_real * rng.normal(0, 0.1, (count, 3))
    crafts.estimate_noise, crafts.gustiness = is_noisy * even(0, 1.4), even(0.3, 1.5)
    return crafts
