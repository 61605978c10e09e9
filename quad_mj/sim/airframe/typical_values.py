"""Typical values for what a sheet leaves out: rules of thumb, under the sheet's own keys."""

import math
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
REAL = {"speed_curve": 0.8, "battery_sag": 0.2, "rotor_drag_1_s": 0.4}  # whatever the size
REAL |= {"delay_s": 0.005, "gyro_noise_deg_s": 1.0}


def layout(positions: np.ndarray) -> dict[str, Any]:
    """The longest arm and the least gap of four rotors at these places."""
    gaps = np.linalg.norm(positions[:, None] - positions, axis=2)[np.triu_indices(4, 1)]
    if not gaps.min():
        raise QuadError("two rotors are in the same place")
    return {"arm_m": np.linalg.norm(positions[:, :2], axis=1).max(), "rotor_gap_m": gaps.min()}


def estimate(known: dict[str, Any], ideal: bool = False) -> dict[str, Any]:
    """Values for the keys that `known` lacks. It must hold a `layout`."""
    craft = dict(known)
    given_or = craft.setdefault
    diameter = given_or("propeller_diameter_m", 0.85 * craft["rotor_gap_m"])
    thrust_at_one_rpm = THRUST_COEFFICIENT * AIR_DENSITY * diameter**4 / 60**2
    if "motor_kv" in craft:
        given_or("max_rpm", LOADED_SPEED * craft["motor_kv"] * CELL_VOLTS * craft["cells"])
    elif "max_rpm" not in craft:
        craft["max_rpm"] = math.sqrt(craft["max_thrust_n"] / thrust_at_one_rpm)
    thrust = given_or("max_thrust_n", thrust_at_one_rpm * craft["max_rpm"] ** 2)
    given_or("max_torque_n_m", TORQUE_PER_THRUST * diameter * thrust)
    given_or("inertia_kg_m2", [x * craft["mass_kg"] * craft["arm_m"] ** 2 for x in INERTIA_SHARES])
    lag = given_or("motor_lag_s", max(0.02, 0.026 * diameter / FIVE_INCH_M))
    if not ideal:
        given_or("motor_lag_down_s", min(1.6 * lag, 1.0))
        given_or("rotor_inertia_kg_m2", FIVE_INCH_INERTIA * (diameter / FIVE_INCH_M) ** 4)
        craft |= REAL
    return {key: value for key, value in craft.items() if key not in known}
