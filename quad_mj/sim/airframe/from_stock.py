"""An airframe from a stock MJCF, whose rotors are plain motors on sites."""

from pathlib import Path
from typing import Any

import mujoco
import numpy as np

from quad_mj.common import QuadError
from quad_mj.sim.airframe import mjcf, typical_values
from quad_mj.sim.airframe.rigid_body import RigidBody, sensor_id
from quad_mj.sim.plugin import rotor_spec

_FILTERS = (int(mujoco.mjtDyn.mjDYN_FILTER), int(mujoco.mjtDyn.mjDYN_FILTEREXACT))


def convert(path: Path) -> tuple[str, dict[str, Any]]:
    """The checked MJCF with rotors in place of its motors, and what had to be estimated."""
    spec = mjcf.read(path)
    with mjcf.compiling(f"{path}: "):
        model = spec.compile()
        if (model.actuator_plugin >= 0).any():
            return mjcf.accepted(spec), {}
        craft = RigidBody(model)
        gear = model.actuator_gear * _full_output(model)[:, None]
        known = _known(craft, gear)
        estimated = typical_values.estimate(known)
        # The task and the world decide these, and MuJoCo warns if a scene's differ.
        for name in ("timestep", "integrator", "density", "viscosity", "wind"):
            setattr(spec.option, name, getattr(mujoco.MjSpec().option, name))
        _replace_motors(spec, gear, known | estimated)
        _complete_imu(spec, craft)
        return mjcf.accepted(spec), estimated


def _full_output(model: mujoco.MjModel) -> np.ndarray:
    """(4,): each motor's greatest output, before its gear. Any but plain motors are refused."""
    on_sites = model.actuator_trntype == mujoco.mjtTrn.mjTRN_SITE
    if on_sites.tolist() != [True] * 4 or len(set(model.actuator_trnid[:, 0])) < 4:
        raise QuadError("the airframe needs four motors, each on a site of its own")
    for index, gear in enumerate(model.actuator_gear):
        motor = f"the motor {model.actuator(index).name or index + 1}"
        if not gear[:3] @ gear[3:]:
            raise QuadError(f'{motor} needs a thrust and a spin: gear="0 0 1 0 0 ±TORQUE_PER_N"')
        if not (model.actuator_ctrllimited[index] or model.actuator_forcelimited[index]):
            raise QuadError(f"{motor} needs a ctrlrange, to tell its thrust at full throttle")
        if (
            model.actuator_gaintype[index] != mujoco.mjtGain.mjGAIN_FIXED
            or model.actuator_biastype[index] != mujoco.mjtBias.mjBIAS_NONE
            or model.actuator_dyntype[index] not in (int(mujoco.mjtDyn.mjDYN_NONE), *_FILTERS)
            or model.actuator_actlimited[index]
            or model.actuator_trnid[index, 1] >= 0
        ):
            raise QuadError(f"{motor} is not plain: it may have only a fixed gain and a filter")
    command = np.where(model.actuator_ctrllimited, model.actuator_ctrlrange[:, 1], np.inf)
    limit = np.where(model.actuator_forcelimited, model.actuator_forcerange[:, 1], np.inf)
    output = np.minimum(command * model.actuator_gainprm[:, 0], limit)
    if not (output > 0).all():
        raise QuadError("every motor must give thrust at the top of its ctrlrange")
    return output


def _known(craft: RigidBody, gear: np.ndarray) -> dict[str, Any]:
    """What the file tells, under a sheet's keys."""
    model = craft.model
    thrust, torque = np.linalg.norm([gear[:, :3], gear[:, 3:]], axis=2)
    known = typical_values.layout(craft.rotors()[0]) | {"inertia_kg_m2": np.diag(craft.inertia)}
    known |= {"max_thrust_n": thrust.mean(), "max_torque_n_m": torque.mean(), "mass_kg": craft.mass}
    if np.isin(model.actuator_dyntype, _FILTERS).all():
        known["motor_lag_s"] = model.actuator_dynprm[:, 0].mean()
    if model.actuator_delay.any():
        known["delay_s"] = model.actuator_delay.mean()
    if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_NUMERIC, "gyro_noise_deg_s") >= 0:
        known["gyro_noise_deg_s"] = model.numeric("gyro_noise_deg_s").data[0]
    return known


def _replace_motors(spec: mujoco.MjSpec, gear: np.ndarray, values: dict[str, Any]) -> None:
    motors = [(motor.target, motor.name) for motor in spec.actuators]
    for part in (*spec.keys, *spec.actuators):  # a keyframe's ctrl is in the motors' units
        spec.delete(part)
    spec.nuser_actuator = -1
    for (site, name), own_gear in zip(motors, gear, strict=True):
        rotor = rotor_spec.add(spec, site, name)
        rotor.gear = own_gear
        rotor_spec.set_values(rotor, values, spec.option.timestep)
    if not spec.numeric("gyro_noise_deg_s"):
        spec.add_numeric(name="gyro_noise_deg_s", size=1, data=[values["gyro_noise_deg_s"]])


def _complete_imu(spec: mujoco.MjSpec, craft: RigidBody) -> None:
    """Add the sensors that the file lacks, at the centre of mass."""
    site = "quad_mj_imu"
    for kind in ("gyro", "accelerometer"):
        if sensor_id(craft.model, kind) is None:
            if not spec.site(site):
                spec.joints[0].parent.add_site(name=site, pos=craft.centre, group=4)
            sensor = getattr(mujoco.mjtSensor, f"mjSENS_{kind.upper()}")
            spec.add_sensor(type=sensor, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=site)
