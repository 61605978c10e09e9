"""A compiled MJCF's craft as one rigid body, however many bodies and frames it is written in."""

import mujoco
import numpy as np

from quad_mj.common.errors import QuadError


class RigidBody:
    """Mass, inertia and sites, in the axes of the free body and about the centre of mass."""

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
        self.inertia = np.sum([self._inertia_of(body) for body in self.bodies.tolist()], axis=0)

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

    def site_quat(self, site: int) -> np.ndarray:
        quat, body = np.empty(4), self.model.site_bodyid[site]
        mujoco.mju_mulQuat(quat, self.data.xquat[body], self.model.site_quat[site])
        return quat

    def rotors(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each (4, 3): the actuators' places, and their forces and torques for an output of 1."""
        sites, gear = self.model.actuator_trnid[:, 0], self.model.actuator_gear
        frames = self.data.site_xmat[sites].reshape(4, 3, 3)
        arms = np.array([self.site_pos(site) for site in sites])
        force = np.einsum("rij,rj->ri", frames, gear[:, :3])
        return arms, force, np.einsum("rij,rj->ri", frames, gear[:, 3:]) + np.cross(arms, force)

    def _inertia_of(self, body: int) -> np.ndarray:
        axes, arm = self.data.ximat[body].reshape(3, 3), self.data.xipos[body] - self.centre
        own = axes @ np.diag(self.model.body_inertia[body]) @ axes.T
        return own + self.model.body_mass[body] * (arm @ arm * np.eye(3) - np.outer(arm, arm))


def sensor_id(model: mujoco.MjModel, kind: str) -> int | None:
    """The first `gyro` or `accelerometer`."""
    found = np.flatnonzero(model.sensor_type == getattr(mujoco.mjtSensor, f"mjSENS_{kind.upper()}"))
    return int(found[0]) if len(found) else None


def rotation_matrix(quat: np.ndarray) -> np.ndarray:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quat)
    return matrix.reshape(3, 3)
