"""A compiled MJCF's craft as one rigid body, and the model that is flown: that body alone."""

import mujoco
import numpy as np

from quad_mj.common import QuadError
from quad_mj.sim.airframe.nominal import GRAVITY
from quad_mj.sim.plugin import rotor_spec


class RigidBody:
    """However many bodies it is written in. In the free body's axes, about the centre of mass."""

    def __init__(self, model: mujoco.MjModel) -> None:
        if model.jnt_type.tolist() != [mujoco.mjtJoint.mjJNT_FREE]:
            raise QuadError(
                "the airframe must be one rigid body on a <freejoint>, with no other joint"
            )
        self.model, self.data = model, mujoco.MjData(model)
        self.data.qpos[:] = (0, 0, 0, 1, 0, 0, 0)
        mujoco.mj_kinematics(model, self.data)
        self.bodies = np.flatnonzero(model.body_weldid == model.jnt_bodyid[0])
        self.mass = float(model.body_mass[self.bodies].sum())
        self.centre = model.body_mass[self.bodies] / self.mass @ self.data.xipos[self.bodies]
        self.inertia = np.zeros((3, 3))
        for body in self.bodies.tolist():
            axes, arm = self.data.ximat[body].reshape(3, 3), self.data.xipos[body] - self.centre
            moved = model.body_mass[body] * (arm @ arm * np.eye(3) - np.outer(arm, arm))
            self.inertia += axes @ np.diag(model.body_inertia[body]) @ axes.T + moved

    def principal(self) -> tuple[np.ndarray, np.ndarray]:
        """The principal moments of inertia, and the quaternion of their axes."""
        if len(self.bodies) == 1:
            return self.model.body_inertia[self.bodies[0]], self.model.body_iquat[self.bodies[0]]
        moments, axes = np.linalg.eigh(self.inertia)
        quat = np.empty(4)
        mujoco.mju_mat2Quat(quat, (axes * np.sign(np.linalg.det(axes))).ravel())
        return moments, quat

    def site_pos(self, site: int) -> np.ndarray:
        if self.model.site_bodyid[site] not in self.bodies:
            raise QuadError(f"the site {self.model.site(site).name} is not on the craft")
        return self.data.site_xpos[site] - self.centre

    def rotors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each (4, 3): the actuators' places, and their forces and torques for an output of 1."""
        sites, gear = self.model.actuator_trnid[:, 0], self.model.actuator_gear
        frames = self.data.site_xmat[sites].reshape(4, 3, 3)
        arms = np.array([self.site_pos(site) for site in sites])
        force = np.einsum("rij,rj->ri", frames, gear[:, :3])
        return arms, force, np.einsum("rij,rj->ri", frames, gear[:, 3:]) + np.cross(arms, force)


def sensor_id(model: mujoco.MjModel, kind: str) -> int | None:
    """The first `gyro` or `accelerometer`."""
    found = np.flatnonzero(model.sensor_type == getattr(mujoco.mjtSensor, f"mjSENS_{kind.upper()}"))
    return int(found[0]) if len(found) else None


def rotation_matrix(quat: np.ndarray) -> np.ndarray:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quat)
    return matrix.reshape(3, 3)


def flight_model(
    whole: mujoco.MjModel, dt: float, delay: float, *, pinned: bool, air: bool, imu: bool
) -> mujoco.MjModel:
    """Only what moves the craft in `whole`, and an accelerometer that reads in body axes.

    `pinned` lets it turn but not translate; `air` turns drag on and `imu` MuJoCo's sensors.
    `delay` is the longest command delay to make room for, beyond the craft's own, in s.
    """
    craft, spec = RigidBody(whole), mujoco.MjSpec()
    spec.option.timestep, spec.option.gravity, spec.memory = dt, (0, 0, -GRAVITY), 1 << 15
    # Euler gains energy in a fast tumble. `implicitfast` cures that for free bodies alone.
    kinds = mujoco.mjtIntegrator
    spec.option.integrator = kinds.mjINT_IMPLICIT if pinned else kinds.mjINT_IMPLICITFAST
    unused = ["SPRING", "DAMPER"] * (not air) + ["SENSOR"] * (not imu)
    for name in ("CONSTRAINT", "CONTACT", "ISLAND", *unused):
        spec.option.disableflags |= int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{name}"))

    moments, axes = craft.principal()
    body = spec.worldbody.add_body(
        explicitinertial=True, mass=craft.mass, ipos=(0, 0, 0), iquat=axes, inertia=moments
    )
    body.add_joint(
        type=mujoco.mjtJoint.mjJNT_BALL if pinned else mujoco.mjtJoint.mjJNT_FREE,
        armature=whole.dof_armature[0],
        damping=whole.dof_damping[0],
    )
    imu_site = whole.sensor_objid[sensor_id(whole, "accelerometer")]
    body.add_site(name="imu", pos=craft.site_pos(imu_site))
    accelerometer, on_site = mujoco.mjtSensor.mjSENS_ACCELEROMETER, mujoco.mjtObj.mjOBJ_SITE
    spec.add_sensor(type=accelerometer, objtype=on_site, objname="imu")
    for index, site in enumerate(whole.actuator_trnid[:, 0]):
        quat, of_body = np.empty(4), craft.data.xquat[whole.site_bodyid[site]]
        mujoco.mju_mulQuat(quat, of_body, whole.site_quat[site])
        body.add_site(name=f"rotor{index}", pos=craft.site_pos(site), quat=quat)
        actuator = rotor_spec.add(spec, f"rotor{index}")
        _copy_rotor(whole, index, actuator)
        if actuator.delay < dt / 2:  # MuJoCo's shortest delay is a whole step
            actuator.delay = 0
        if actuator.delay or delay:
            actuator.nsample = rotor_spec.samples_for(actuator.delay, dt) + round(delay / dt)
    return spec.compile()


def _copy_rotor(whole: mujoco.MjModel, index: int, actuator: mujoco.MjsActuator) -> None:
    # A new file is refused for limits that bind, as for armature, but a saved run may have them.
    for name in ("gear", "dynprm", "delay", "forcerange", "actrange"):
        setattr(actuator, name, getattr(whole, f"actuator_{name}")[index])
    actuator.forcelimited = int(whole.actuator_forcelimited[index])
    actuator.actlimited = int(whole.actuator_actlimited[index])
    actuator.userdata = [values[index] for values in rotor_spec.user_values(whole).values()]
    _, actuator.interp = whole.actuator_history[index]
