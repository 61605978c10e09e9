"""Where each of a log's motors sits, and which way it turns."""

import numpy as np

from quad_mj.logs.fit.airborne import unfit
from quad_mj.logs.fit.motion import Motion, band_passed, delayed, smoothed

TYPICAL_LAG_S = 0.03


def find(motion: Motion, flying: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors (4, 2) to the rotors of a square X or +, and the signs of their yaw torques."""
    differences = motion.motors - motion.motors.mean(axis=1, keepdims=True)
    lagging = delayed(smoothed(differences, 2 * TYPICAL_LAG_S), TYPICAL_LAG_S)
    commands, thrusts, turning = (
        band_passed(values * flying[:, None], (1, 10))[flying]
        for values in (differences, lagging, motion.angular_acceleration)
    )
    roll, pitch, _ = np.linalg.lstsq(thrusts, turning, rcond=1e-6)[0].T
    bearings = np.arctan2(roll * np.ptp(pitch), -pitch * np.ptp(roll))
    # Four arms at right angles agree on four times their bearing: 180° on an X, and 0 on a +.
    offset = np.pi / 4 * (np.cos(4 * bearings).sum() < 0)
    quarters = np.round((bearings - offset) / (np.pi / 2)) % 4
    if sorted(quarters) != [0, 1, 2, 3]:
        raise unfit("its motion does not follow its motors as a quadrotor's does")
    diagonals = (-1) ** quarters
    bearings = offset + quarters * np.pi / 2
    yaw_signs = diagonals * np.sign(((commands + thrusts) @ diagonals) @ turning[:, 2])
    return np.column_stack([np.cos(bearings), np.sin(bearings)]), yaw_signs
