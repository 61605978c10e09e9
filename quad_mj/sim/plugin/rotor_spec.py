"""Rotors as an MjSpec and an MjModel hold them."""

import math
from typing import Any

import mujoco
import numpy as np

from quad_mj.sim.airframe.nominal import GRAVITY
from quad_mj.sim.rotor import PLUGIN, USER_VALUES

INSTANCE = "rotors"
LINEAR = 1  # `interp`: a delayed command lies between its two nearest samples


def add(spec: mujoco.MjSpec, site: str, name: str = "") -> mujoco.MjsActuator:
    """A new rotor on this site. It still needs its gear and `set_values`."""
    if not any(instance.name == INSTANCE for instance in spec.plugins):
        spec.activate_plugin(PLUGIN)
        spec.add_plugin(name=INSTANCE, plugin_name=PLUGIN, active=True)
    actuator = spec.add_actuator(name=name, trntype=mujoco.mjtTrn.mjTRN_SITE, target=site)
    actuator.plugin.name, actuator.plugin.plugin_name = INSTANCE, PLUGIN
    actuator.plugin.active = True
    actuator.dyntype = mujoco.mjtDyn.mjDYN_FILTEREXACT
    actuator.ctrlrange, actuator.ctrllimited = (0, 1), mujoco.mjtLimited.mjLIMITED_TRUE
    actuator.forcelimited = actuator.actlimited = mujoco.mjtLimited.mjLIMITED_FALSE
    return actuator


def set_values(actuator: mujoco.MjsActuator, values: dict[str, Any], dt: float) -> None:
    """Give a rotor the lags, the delay and the `user` values of a sheet."""
    actuator.dynprm[:2] = values["motor_lag_s"], values["motor_lag_down_s"]
    actuator.userdata = user_from(values)
    actuator.delay, actuator.interp = values["delay_s"], LINEAR
    actuator.nsample = samples_for(actuator.delay, dt)


def samples_for(delay: float, dt: float) -> int:
    """How many past commands MuJoCo must keep for this delay."""
    return math.ceil(delay / dt) + 1


def user_from(values: dict[str, Any]) -> list[float]:
    """The `user` attribute for these values of a sheet. An ideal rotor needs only three."""
    user = [values.get(key, 0.0) for key in USER_VALUES[:-1]]
    if per_s := values.get("rotor_drag_1_s"):  # the sheet's is of the whole craft, at hover
        hover_speed = math.sqrt(values["mass_kg"] * GRAVITY / (4 * values["max_thrust_n"]))
        return [*user, per_s * values["mass_kg"] / (4 * hover_speed)]
    return user if any(user[3:]) else user[:3]


def user_values(model: mujoco.MjModel) -> dict[str, np.ndarray]:
    """Each of `USER_VALUES` for every rotor, with zeros where the MJCF has none."""
    padded = np.pad(model.actuator_user, ((0, 0), (0, len(USER_VALUES))))
    return dict(zip(USER_VALUES, padded.T.copy(), strict=False))
