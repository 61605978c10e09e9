"""Typical values for what a sheet leaves out: rules of thumb, under the sheet's own keys."""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from quad_mj.common import QuadError
from quad_mj.sim.world import AIR_DENSITY

CELL_VOLTS = 3.9  # half charged
LOADED_SPEED = 0.72  # of KV × volts, with a propeller on
THRUST_COEFFICIENT = 0.12  # thrust / (air density × revolutions a second² × diameter⁴)
TORQUE_PER_THRUST = 0.09  # in diameters
INERTIA_SHARES = (0.25, 0.28, 0.47)  # of mass × arm²
FIVE_INCH_M, FIVE_INCH_INERTIA = 0.13, 5e-6  # of a propeller and its motor's bell

Rule = Callable[[Any], Any]


def _thrust_at_one_rpm(diameter: float) -> float:
    return THRUST_COEFFICIENT * AIR_DENSITY * diameter**4 / 60**2


def _max_rpm(craft: Any) -> float:
    if hasattr(craft, "motor_kv"):
        return LOADED_SPEED * craft.motor_kv * CELL_VOLTS * craft.cells
    return math.sqrt(craft.max_thrust_n / _thrust_at_one_rpm(craft.propeller_diameter_m))


# Each rule may use the values above it.
BASIC: dict[str, Rule] = {
    "propeller_diameter_m": lambda craft: 0.85 * craft.rotor_gap_m,
    "max_rpm": _max_rpm,
    "max_thrust_n": lambda craft: _thrust_at_one_rpm(craft.propeller_diameter_m) * craft.max_rpm**2,
    "max_torque_n_m": lambda craft: (
        TORQUE_PER_THRUST * craft.propeller_diameter_m * craft.max_thrust_n
    ),
    "inertia_kg_m2": lambda craft: [s * craft.mass_kg * craft.arm_m**2 for s in INERTIA_SHARES],
    "motor_lag_s": lambda craft: max(0.02, 0.026 * craft.propeller_diameter_m / FIVE_INCH_M),
}
REAL: dict[str, Rule] = {
    "motor_lag_down_s": lambda craft: min(1.6 * craft.motor_lag_s, 1.0),
    "rotor_inertia_kg_m2": lambda craft: (
        FIVE_INCH_INERTIA * (craft.propeller_diameter_m / FIVE_INCH_M) ** 4
    ),
    "speed_curve": lambda _: 0.8,
    "battery_sag": lambda _: 0.2,
    "rotor_drag_1_s": lambda _: 0.4,
    "delay_s": lambda _: 0.005,
    "gyro_noise_deg_s": lambda _: 1.0,
}


def layout(positions: np.ndarray) -> dict[str, Any]:
    """The longest arm and the least gap of four rotors at these places."""
    gaps = np.linalg.norm(positions[:, None] - positions, axis=2)[np.triu_indices(4, 1)]
    if not gaps.min():
        raise QuadError("two rotors are in the same place")
    return {"arm_m": np.linalg.norm(positions[:, :2], axis=1).max(), "rotor_gap_m": gaps.min()}


def estimate(known: dict[str, Any], ideal: bool = False) -> dict[str, Any]:
    """Values for the keys that `known` lacks. It must hold a `layout`."""
    found: dict[str, Any] = {}
    for key, rule in (BASIC if ideal else BASIC | REAL).items():
        if key not in known:
            found[key] = rule(SimpleNamespace(**known, **found))
    return found
