"""Read an airframe's MJCF, check it, and prepare it for flight."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import mujoco
import numpy as np

from quad_mj.errors import QuadError
from quad_mj.files import ASSETS, read_preset
from quad_mj.sim import rotor
from quad_mj.sim.airframe import GRAVITY, Airframe

# Beyond these a value is plainly in grams, millimetres or milliseconds.
MAX_MASS_KG, MAX_ARM_M, MAX_LAG_S = 25.0, 2.0, 1.0


@cache
def shipped(name: str) -> str:
    """The MJCF of an airframe that comes with the package."""
    return load(ASSETS / "airframes" / f"{read_preset('airframe', name)['name']}.xml")


def load(path: Path) -> str:
    """A checked airframe as one self-contained MJCF text, its includes and meshes inlined."""
    if not path.is_file():
        raise QuadError(f"there is no airframe file {path}")
    with compiling(f"{path}: "):
        spec = mujoco.MjSpec.from_file(str(path))
        text = self_contained(spec)
        describe(text)
    return text


def self_contained(spec: mujoco.MjSpec) -> str:
    """The spec's XML, with no reference to another file. Image textures are dropped."""
    model = spec.compile()
    for mesh in (mesh for mesh in spec.meshes if mesh.file):
        compiled = model.mesh(mesh.name)
        vertices = model.mesh_vert[compiled.vertadr[0] :][: compiled.vertnum[0]]
        faces = model.mesh_face[compiled.faceadr[0] :][: compiled.facenum[0]]
        # The compiler has moved the mesh to its principal axes; the geom expects the original.
        vertices = vertices @ _matrix(model.mesh_quat[compiled.id]).T + model.mesh_pos[compiled.id]
        mesh.file = mesh.content_type = ""
        mesh.scale, mesh.refpos, mesh.refquat = (1, 1, 1), (0, 0, 0), (1, 0, 0, 0)
        mesh.uservert, mesh.userface = vertices.ravel().tolist(), faces.ravel().tolist()
    for texture in [texture for texture in spec.textures if texture.file]:
        for material in spec.materials:
            material.textures = ["" if name == texture.name else name for name in material.textures]
        spec.delete(texture)
    spec.compile()
    return str(spec.to_xml())


@cache
def describe(mjcf: str) -> Airframe:
    """The numbers of the craft in this MJCF. One that cannot fly is refused."""
    with compiling():
        spec = parse(mjcf)
        model = spec.compile()
    _check_parts(model)
    data = mujoco.MjData(model)
    data.qpos[:] = (0, 0, 0, 1, 0, 0, 0)
    mujoco.mj_forward(model, data)
    body, sites = model.jnt_bodyid[0], model.actuator_trnid[:, 0]
    frames = data.site_xmat[sites].reshape(4, 3, 3)
    arms = data.site_xpos[sites] - data.xipos[body]
    force = np.einsum("rij,rj->ri", frames, model.actuator_gear[:, :3])
    torque = np.einsum("rij,rj->ri", frames, model.actuator_gear[:, 3:]) + np.cross(arms, force)
    principal = _matrix(model.body_iquat[body])
    airframe = Airframe(
        name=spec.modelname,
        mass=float(model.body_mass[body]),
        inertia=principal @ np.diag(model.body_inertia[body]) @ principal.T,
        rotor_pos=arms,
        wrench=np.vstack([force[:, 2], torque.T]),
        lag=model.actuator_dynprm[:, 0].copy(),
        max_rpm=model.actuator_user[:, 0].copy(),
    )
    _check_units(airframe)
    airframe.check()
    return airframe


def parse(mjcf: str) -> mujoco.MjSpec:
    """The spec, with rigidly attached bodies fused into one."""
    rotor.register()
    spec = mujoco.MjSpec.from_string(mjcf)
    spec.compiler.fusestatic = True
    spec.compile()
    return spec


def flight_model(
    mjcf: str, dt: float, *, pinned: bool, air: bool, imu: bool, delay: float
) -> mujoco.MjModel:
    """The craft stripped to what moves it, with its origin at the centre of mass.

    `pinned` lets it turn but not translate; `air` turns drag on and `imu` MuJoCo's sensors.
    `delay` is the longest command delay to make room for, in s.
    """
    spec = parse(mjcf)
    whole = spec.compile()
    joint, index = spec.joints[0], whole.jnt_bodyid[0]
    body = joint.parent
    for part in (*spec.keys, *spec.cameras, *spec.lights, *spec.geoms):
        spec.delete(part)
    for site in body.sites:
        site.pos = site.pos - whole.body_ipos[index]
    body.pos, body.quat, body.ipos = np.zeros(3), (1, 0, 0, 0), np.zeros(3)
    body.alt.type = body.ialt.type = mujoco.mjtOrientation.mjORIENTATION_QUAT
    body.explicitinertial, body.fullinertia = True, np.full(6, np.nan)
    body.mass, body.inertia = whole.body_mass[index], whole.body_inertia[index]
    body.iquat = whole.body_iquat[index]
    spec.compiler.inertiafromgeom = mujoco.mjtInertiaFromGeom.mjINERTIAFROMGEOM_FALSE

    # Euler gains energy in a fast tumble. `implicitfast` cures that for free bodies alone.
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    if pinned:
        joint.type = mujoco.mjtJoint.mjJNT_BALL
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICIT
    spec.option.timestep, spec.option.gravity = dt, (0, 0, -GRAVITY)
    spec.option.density = spec.option.viscosity = 0
    unused = ["CONSTRAINT", "CONTACT", "ISLAND"]
    unused += ([] if air else ["SPRING", "DAMPER"]) + ([] if imu else ["SENSOR"])
    spec.option.disableflags = sum(
        int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{x}")) for x in unused
    )
    spec.memory = 1 << 15
    for actuator in spec.actuators:
        actuator.ctrlrange, actuator.ctrllimited = (0, 1), mujoco.mjtLimited.mjLIMITED_TRUE
        if delay:
            actuator.nsample = round(delay / dt) + 1
    return spec.compile()


@contextmanager
def compiling(prefix: str = "") -> Iterator[None]:
    """Register the plugin, and turn MuJoCo's complaints into one line."""
    rotor.register()
    try:
        yield
    except (ValueError, QuadError) as error:
        raise QuadError(prefix + " ".join(str(error).removeprefix("Error:").split())) from error


def _matrix(quat: np.ndarray) -> np.ndarray:
    matrix = np.empty(9)
    mujoco.mju_quat2Mat(matrix, quat)
    return matrix.reshape(3, 3)


def _check_parts(model: mujoco.MjModel) -> None:
    if model.jnt_type.tolist() != [mujoco.mjtJoint.mjJNT_FREE]:
        raise QuadError("the airframe must be one rigid body on a <freejoint>, with no other joint")
    rotors = (model.actuator_plugin >= 0) & (model.actuator_trntype == mujoco.mjtTrn.mjTRN_SITE)
    if rotors.tolist() != [True] * 4:
        raise QuadError(
            f"the airframe needs four actuators, each a {rotor.PLUGIN} plugin on a site: "
            f"it has {model.nactuator}, of which {rotors.sum()} are rotors"
        )
    lagging = model.actuator_dyntype == mujoco.mjtDyn.mjDYN_FILTEREXACT
    if not lagging.all() or (model.actuator_dynprm[:, 0] <= 0).any():
        raise QuadError('every rotor needs dyntype="filterexact", with its lag in s as dynprm')
    if model.nuser_actuator < 3 or (model.actuator_user[:, :2] <= 0).any():
        raise QuadError('every rotor needs user="MAX_RPM DIAMETER_M ADVANCE_SLOPE"')
    for sensor in ("gyro", "accelerometer"):
        if int(getattr(mujoco.mjtSensor, f"mjSENS_{sensor.upper()}")) not in model.sensor_type:
            raise QuadError(f"the airframe's IMU is incomplete: it has no <{sensor}> sensor")


def _check_units(airframe: Airframe) -> None:
    arm = float(np.linalg.norm(airframe.rotor_pos, axis=1).max())
    if airframe.mass > MAX_MASS_KG or 0 < airframe.thrust_to_weight < 0.02:
        raise QuadError(f"a mass of {airframe.mass:g} kg cannot fly: is it in grams?")
    if arm > MAX_ARM_M:
        raise QuadError(f"an arm of {arm:g} m is over {MAX_ARM_M:g}: is it in millimetres?")
    if airframe.lag.max() > MAX_LAG_S:
        raise QuadError(f"a motor lag of {airframe.lag.max():g} s: is it in milliseconds?")
    if airframe.thrust_to_weight > 50:
        raise QuadError(
            f"the thrust is {airframe.thrust_to_weight:.0f} times the weight: is it in grams?"
        )
    gyration = np.sqrt(np.linalg.eigvalsh(airframe.inertia) / airframe.mass)
    if gyration.max() > 3 * arm or gyration.min() < arm / 30:
        raise QuadError(
            f"the inertia is impossible for {airframe.mass:g} kg on {arm:.3g} m arms: "
            "it must be in kg m²"
        )
