"""Read an airframe's MJCF, check it, and give its numbers."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import mujoco
import numpy as np

from quad_mj.common import QuadError
from quad_mj.common.files import ASSETS, read_preset
from quad_mj.sim import rotor
from quad_mj.sim.airframe import refusals
from quad_mj.sim.airframe.nominal import Airframe
from quad_mj.sim.airframe.rigid_body import RigidBody, rotation_matrix
from quad_mj.sim.plugin import rotor_spec


@cache
def shipped(name: str) -> str:
    """The MJCF of an airframe that comes with the package."""
    return load(ASSETS / "airframes" / f"{read_preset('airframe', name)['name']}.xml")


def load(path: Path) -> str:
    """A checked airframe as one self-contained MJCF text, its includes and meshes inlined."""
    spec = read(path)
    with compiling(f"{path}: "):
        return accepted(spec)


def read(path: Path) -> mujoco.MjSpec:
    if not path.is_file():
        raise QuadError(f"there is no airframe file {path}")
    if path.suffix != ".xml":
        raise QuadError(f"rename {path} to end in .xml, in lower case: MuJoCo reads no other MJCF")
    with compiling(f"{path}: "):
        spec = mujoco.MjSpec.from_file(str(path))
    spec.compiler.alignfree = False  # aligning changes no motion, but would turn the body's axes
    for joint in spec.joints:
        joint.align = False
    return spec


def accepted(spec: mujoco.MjSpec) -> str:
    """The spec as a self-contained text, once that is known to fly as the spec does in MuJoCo."""
    original = spec.compile()
    text = self_contained(spec)
    airframe = describe(text)
    refusals.check_honoured(original)
    refusals.cross_check(original, parse(text).compile(), airframe)
    return text


def self_contained(spec: mujoco.MjSpec) -> str:
    """The spec's XML, with no reference to another file. Image textures are dropped."""
    model = spec.compile()
    for mesh in (mesh for mesh in spec.meshes if mesh.file):
        compiled = model.mesh(mesh.name)
        vertices = model.mesh_vert[compiled.vertadr[0] :][: compiled.vertnum[0]]
        faces = model.mesh_face[compiled.faceadr[0] :][: compiled.facenum[0]]
        # The compiler has moved the mesh to its principal axes; the geom expects the original.
        vertices = vertices @ rotation_matrix(model.mesh_quat[compiled.id]).T
        vertices += model.mesh_pos[compiled.id]
        mesh.file = mesh.content_type = ""
        mesh.scale, mesh.refpos, mesh.refquat = (1, 1, 1), (0, 0, 0), (1, 0, 0, 0)
        mesh.uservert, mesh.userface = vertices.ravel().tolist(), faces.ravel().tolist()
    for texture in [texture for texture in spec.textures if texture.file]:
        for material in spec.materials:
            material.textures = ["" if name == texture.name else name for name in material.textures]
        spec.delete(texture)
    return to_xml(spec)


def to_xml(spec: mujoco.MjSpec) -> str:
    """MuJoCo's text, with any user value put back that it has written as 0.

    It does that to one that is tiny beside the others, as a whoop's rotor inertia is beside rpm.
    """
    user, text = spec.compile().actuator_user, str(spec.to_xml())
    if np.allclose(mujoco.MjModel.from_xml_string(text).actuator_user, user, rtol=1e-4, atol=0):
        return text
    root = ElementTree.fromstring(text)
    for element, values in zip(root.iterfind("actuator/*"), user, strict=True):
        element.set("user", " ".join(f"{value:.6g}" for value in values))
    return ElementTree.tostring(root, encoding="unicode")


@cache
def describe(mjcf: str) -> Airframe:
    """The numbers of the craft in this MJCF. One that cannot fly is refused."""
    with compiling():
        spec = parse(mjcf)
        airframe = _airframe(spec.modelname, spec.compile())
    refusals.check_units(airframe)
    airframe.check()
    return airframe


def parse(mjcf: str) -> mujoco.MjSpec:
    """The spec, with rigidly attached bodies fused into one unless something refers to them."""
    rotor.register()
    spec = mujoco.MjSpec.from_string(mjcf)
    spec.compiler.fusestatic = True
    spec.compile()
    return spec


@contextmanager
def compiling(prefix: str = "") -> Iterator[None]:
    """Register the plugin, and turn MuJoCo's complaints into one line."""
    rotor.register()
    try:
        yield
    except (ValueError, QuadError) as error:
        raise QuadError(prefix + " ".join(str(error).removeprefix("Error:").split())) from error


def _airframe(name: str, model: mujoco.MjModel) -> Airframe:
    craft = RigidBody(model)
    refusals.check_parts(model)
    arms, force, torque = craft.rotors()
    user, (lag, lag_down) = rotor_spec.user_values(model), model.actuator_dynprm.T[:2].copy()
    return Airframe(
        name=name,
        mass=craft.mass,
        inertia=craft.inertia,
        rotor_pos=arms,
        wrench=np.vstack([force[:, 2], torque.T]),
        lag=lag,
        max_rpm=user["max_rpm"],
        rotor_axis=force / np.linalg.norm(force, axis=1, keepdims=True),
        rotor_inertia=user["rotor_inertia_kg_m2"],
        lag_ratio=np.where(lag_down > 0, lag_down / lag, 1),
        speed_curve=_common(user["speed_curve"], "speed curve") or 1.0,
        battery_sag=_common(user["battery_sag"], "battery sag"),
        rotor_drag=_common(user["rotor_drag_n_s_m"], "rotor drag"),
        delay=float(model.actuator_delay.max()),
        gyro_noise=float(np.radians(_numeric(model, "gyro_noise_deg_s", 1))[0]),
        gyro_filter=float(_numeric(model, "gyro_filter_s", 1)[0]),
        rough_air=np.radians(_numeric(model, "rough_air_deg_s2", 3)),
    )


def _common(values: np.ndarray, name: str) -> float:
    if np.ptp(values):
        raise QuadError(f"the rotors differ in their {name}: give all four the same")
    return float(values[0])


def _numeric(model: mujoco.MjModel, name: str, size: int) -> np.ndarray:
    """A `<custom><numeric>`, in which one value may stand for all. It is zero if left out."""
    if mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_NUMERIC, name) < 0:
        return np.zeros(size)
    if len(values := model.numeric(name).data) not in (1, size):
        raise QuadError(f"{name} has {len(values)} numbers, and needs {size}")
    return np.resize(values, size)
