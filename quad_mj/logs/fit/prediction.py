"""What an airframe would have done under a log's commands, by the equations of `sim.dynamics`."""

from dataclasses import replace

import numpy as np

from quad_mj.logs.fit.motion import DT, Motion, delayed, slope
from quad_mj.sim import dynamics
from quad_mj.sim.airframe.nominal import Airframe

SETTLING_LAGS = 7  # after so many, a rotor has forgotten all but 0.1% of its first speed


def battery(motion: Motion, flying: np.ndarray, logs: np.ndarray) -> tuple[float, np.ndarray]:
    """The sag at full throttle, and the voltage (k, 1) as a share of its median with no load.

    `logs`, (k, n), is true for the log that a step is from, each of which has a charge of its own.
    """
    assert motion.voltage is not None
    load = (motion.motors**2).mean(axis=1)
    used = np.cumsum(load) / load.sum()
    # voltage = rest − resistance × load × voltage, and the rest voltage falls as charge is used.
    terms = np.column_stack([logs, logs * used[:, None], -load * motion.voltage])
    resistance = np.clip(np.linalg.lstsq(terms[flying], motion.voltage[flying])[0][-1], 0, 0.8)
    rest = np.median((motion.voltage * (1 + resistance * load))[flying])
    return resistance / (1 + resistance), np.maximum(motion.voltage[:, None], 0) / rest


def rotor_speeds(airframe: Airframe, motors: np.ndarray, supply: np.ndarray | None) -> np.ndarray:
    """(k, 4), before the delay. `supply` is the measured voltage, which replaces the model's sag.

    The log is cut into pieces that run side by side, each after a run-in over the piece before.
    """
    if supply is not None:
        airframe, motors = replace(airframe, battery_sag=0), motors * supply
    longest_lag = max(airframe.lag.max(), airframe.lag_down.max())
    length = 2 ** int(np.ceil(np.log2(SETTLING_LAGS * longest_lag / DT)))
    padding = ((length, -len(motors) % length), (0, 0))
    targets = np.pad(dynamics.steady_speed(airframe, motors), padding, "edge")
    # (step, piece, rotor), with the long axis of the pieces contiguous
    targets = np.asfortranarray(targets.reshape(-1, length, 4).transpose(0, 2, 1)).transpose(
        2, 0, 1
    )
    speed, speeds = targets[0, :-1], np.empty_like(targets[:, 1:])
    for target in targets[:, :-1]:
        speed = dynamics.lagged(airframe, speed, target, DT)
    for step, target in enumerate(targets[:, 1:]):
        speeds[step], speed = speed, dynamics.lagged(airframe, speed, target, DT)
    return speeds.transpose(1, 0, 2).reshape(-1, 4)[: len(motors)]


def angular_acceleration(airframe: Airframe, speeds: np.ndarray, gyro: np.ndarray) -> np.ndarray:
    """(k, 3), from the rotor speeds before the delay."""
    speeds = delayed(speeds, airframe.delay)
    return (
        dynamics.rotor_angular_acceleration(airframe, speeds)
        + dynamics.rotor_reaction(airframe, slope(speeds))
        + dynamics.gyroscopic_acceleration(airframe, gyro, speeds)
    )


def specific_thrust(airframe: Airframe, speeds: np.ndarray) -> np.ndarray:
    """(k,): what an accelerometer reads along z."""
    return speeds**2 @ airframe.wrench[0] / airframe.mass
