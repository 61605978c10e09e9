"""The model that is flown: the craft as one bare body, with its origin at the centre of mass."""

import mujoco

from quad_mj.sim.airframe.nominal import GRAVITY
from quad_mj.sim.airframe.rigid_body import RigidBody, sensor_id
from quad_mj.sim.plugin import rotor_spec


def flight_model(
    whole: mujoco.MjModel, dt: float, *, pinned: bool, air: bool, imu: bool, delay: float
) -> mujoco.MjModel:
    """Only what moves the craft in `whole`, and an accelerometer that reads in body axes.

    `pinned` lets it turn but not translate; `air` turns drag on and `imu` MuJoCo's sensors.
    `delay` is the longest command delay to make room for, beyond the craft's own, in s.
    """
    craft, spec = RigidBody(whole), mujoco.MjSpec()
    _set_options(spec, dt, pinned=pinned, air=air, imu=imu)
    moments, axes = craft.principal()
    body = spec.worldbody.add_body(
        explicitinertial=True, mass=craft.mass, ipos=(0, 0, 0), iquat=axes, inertia=moments
    )
    body.add_joint(
        type=mujoco.mjtJoint.mjJNT_BALL if pinned else mujoco.mjtJoint.mjJNT_FREE,
        armature=whole.dof_armature[0],
        damping=whole.dof_damping[0],
    )
    body.add_site(
        name="imu", pos=craft.site_pos(whole.sensor_objid[sensor_id(whole, "accelerometer")])
    )
    spec.add_sensor(
        type=mujoco.mjtSensor.mjSENS_ACCELEROMETER, objtype=mujoco.mjtObj.mjOBJ_SITE, objname="imu"
    )
    for index, site in enumerate(whole.actuator_trnid[:, 0]):
        body.add_site(name=f"rotor{index}", pos=craft.site_pos(site), quat=craft.site_quat(site))
        actuator = rotor_spec.add(spec, f"rotor{index}")
        _copy_rotor(whole, index, actuator)
        _fit_delay(actuator, dt, delay)
    return spec.compile()


def _set_options(spec: mujoco.MjSpec, dt: float, *, pinned: bool, air: bool, imu: bool) -> None:
    # Euler gains energy in a fast tumble. `implicitfast` cures that for free bodies alone.
    integrators = mujoco.mjtIntegrator
    spec.option.integrator = (
        integrators.mjINT_IMPLICIT if pinned else integrators.mjINT_IMPLICITFAST
    )
    spec.option.timestep, spec.option.gravity = dt, (0, 0, -GRAVITY)
    unused = ["CONSTRAINT", "CONTACT", "ISLAND"]
    unused += ([] if air else ["SPRING", "DAMPER"]) + ([] if imu else ["SENSOR"])
    spec.option.disableflags = sum(
        int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{x}")) for x in unused
    )
    spec.memory = 1 << 15


def _copy_rotor(whole: mujoco.MjModel, index: int, actuator: mujoco.MjsActuator) -> None:
    # A new file is refused for limits that bind, as for armature, but a saved run may have them.
    for name in ("gear", "dynprm", "delay", "forcerange", "actrange"):
        setattr(actuator, name, getattr(whole, f"actuator_{name}")[index])
    actuator.forcelimited = int(whole.actuator_forcelimited[index])
    actuator.actlimited = int(whole.actuator_actlimited[index])
    actuator.userdata = [values[index] for values in rotor_spec.user_values(whole).values()]
    _, actuator.interp = whole.actuator_history[index]


def _fit_delay(actuator: mujoco.MjsActuator, dt: float, more: float) -> None:
    if actuator.delay < dt / 2:  # MuJoCo's shortest delay is a whole step
        actuator.delay = 0
    if actuator.delay or more:
        actuator.nsample = rotor_spec.samples_for(actuator.delay, dt) + round(more / dt)
