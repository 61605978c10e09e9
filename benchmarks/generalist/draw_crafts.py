"""How the 64 sheets of assets/unseen_crafts.yaml were drawn. Run it to print that file.

Sizes follow from the mass as they do in real builds. The sheets are fixed: a test holds the file
to this draw.
"""

from typing import Any

import numpy as np
import yaml

from quad_mj.sim.airframe import mjcf, sheet, typical_values
from quad_mj.sim.airframe.nominal import GRAVITY, Airframe

SEED, COUNT = 25, 64
LIGHTEST_KG, HEAVIEST_KG = 0.025, 6.0
HEAVIEST_BRUSHED_KG = 0.1
MOST_STALL_TORQUE = 7  # of the torque at full speed; the five_inch has 4.4
PATHS_LOAD = 1.3  # in g: the most that the benchmark's smooth paths ask for
HEADER = """\
# The sheets of the 64 crafts that judge the generalist. No training or tuning meets them.
# benchmarks/generalist/draw_crafts.py drew them. Never change them: results would not compare.
"""


def draw_sheet(rng: np.random.Generator, mass: float) -> dict[str, Any]:
    def between(low: float, high: float) -> float:
        return float(np.exp(rng.uniform(np.log(low), np.log(high))))

    arm = 0.16 * mass**0.43 * between(0.8, 1.35)  # a whoop's is 33 mm, a five-inch's 113 mm
    diameter = np.sqrt(2) * arm * rng.uniform(0.65, 0.92)
    of_five_inch = diameter / typical_values.FIVE_INCH_M
    curve, sag = rng.uniform(0.7, 1.05), rng.uniform(0.02, 0.25)
    most_load = between(1.6, 12 if mass < 2 else 6)
    thrust = most_load * mass * GRAVITY / 4 / (1 - sag) ** (2 * curve)
    roll = mass * arm**2 * between(0.17, 0.6)
    pitch = roll * between(0.85, 1.35)
    is_brushed = mass < HEAVIEST_BRUSHED_KG and rng.random() < 0.5
    lag = between(0.05, 0.16) if is_brushed else 0.032 * of_five_inch**0.5 * between(0.4, 2.6)
    # Published models of small crafts have several times a typical propeller's torque.
    torque_diameters = between(0.15, 0.75) if rng.random() < 0.25 else between(0.05, 0.15)
    rotor_inertia = typical_values.FIVE_INCH_INERTIA * of_five_inch**4 * between(0.3, 1.3)
    values = {
        "mass_kg": mass,
        "arm_m": arm,
        "inertia_kg_m2": [roll, pitch, (roll + pitch) * rng.uniform(0.75, 0.97)],
        "propeller_diameter_m": diameter,
        "max_thrust_n": thrust,
        "max_torque_n_m": thrust * diameter * torque_diameters,
        "max_rpm": 60 * np.sqrt(thrust / (1.2 * rng.uniform(0.09, 0.18) * diameter**4)),
        "motor_lag_s": lag,
        "motor_lag_down_s": lag * between(1.05, 2.4),
        "rotor_inertia_kg_m2": rotor_inertia,
        "speed_curve": curve,
        "battery_sag": sag,
        "rotor_drag_1_s": between(0.1, 0.8),
        "delay_s": rng.uniform(0.002, 0.007),
        "gyro_noise_deg_s": between(0.2, 2),
        "gyro_filter_s": rng.uniform(0.001, 0.003) * (rng.random() < 0.5),
    }
    rounded = np.vectorize(lambda x: float(f"{x:.3g}"))
    return {key: rounded(value).tolist() for key, value in values.items()}


def is_in_range(craft: Airframe) -> bool:
    """Of the generalist's training."""
    roll, pitch, yaw = craft.authority
    return bool(
        1.6 <= craft.most_load <= 12
        and all(40 <= tilt <= 1500 and 0.03 <= yaw / tilt <= 0.75 for tilt in (roll, pitch))
        and 0.01 <= craft.lag[0] <= 0.16
    )


def has_thrust_to_spare(craft: Airframe) -> bool:
    """In the robust world's worst case: 20% heavier, with a 10% weak rotor under a 5 mm shift."""
    shifted = 1 + 2 * 0.005 / float(np.linalg.norm(craft.rotor_pos[0]))
    return craft.most_load * 0.9 / 1.2 / shifted >= PATHS_LOAD


def has_real_motors(craft: Airframe) -> bool:
    """A short lag takes a strong motor, or a light propeller."""
    starting_torque = abs(craft.rotor_momentum[2, 0]) / craft.lag[0]
    return bool(starting_torque <= MOST_STALL_TORQUE * abs(craft.wrench[3, 0]))


def drawn() -> list[dict[str, Any]]:
    rng = np.random.default_rng(SEED)
    sheets: list[dict[str, Any]] = []
    for mass in np.geomspace(LIGHTEST_KG, HEAVIEST_KG, COUNT):
        while True:
            values: dict[str, Any] = {"name": f"unseen_{len(sheets) + 1}"} | draw_sheet(rng, mass)
            craft = mjcf.describe(sheet.build(sheet.Sheet(**values)))
            if is_in_range(craft) and has_real_motors(craft) and has_thrust_to_spare(craft):
                break
        sheets.append(values)
    return sheets


if __name__ == "__main__":
    print(HEADER + yaml.safe_dump(drawn(), sort_keys=False, default_flow_style=None), end="")
