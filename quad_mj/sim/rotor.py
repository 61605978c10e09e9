"""The MuJoCo actuator plugin `quad_mj.rotor`, compiled by numba so that no C compiler is needed.

A rotor's activation is its speed as a fraction of the maximum, and MuJoCo's `filterexact` makes
it lag the throttle. The plugin turns it into the force `speed² (1 − slope J)`, where J = V/(nD)
is the advance ratio. The actuator's gear scales that into thrust and reaction torque, and its
`user` values are the maximum rpm, the diameter and the slope.
"""

import ctypes
from collections import namedtuple
from functools import cache
from pathlib import Path
from typing import Any

import mujoco
import numba
from numba import float64, int32, int64, intp
from numba.extending import intrinsic, register_jitable

from quad_mj.errors import QuadError
from quad_mj.sim import structs

PLUGIN = "quad_mj.rotor"

_MODEL_ARRAYS = (
    *("actuator_plugin", "actuator_actadr", "actuator_outadr", "actuator_trnid", "actuator_user"),
    *("site_bodyid", "body_rootid"),
)
_DATA_ARRAYS = ("act", "actuator_force", "site_xpos", "site_xmat", "cvel", "subtree_com")
_MODEL_VALUES = ("nactuator", "nuser_actuator", "opt.wind")
Offsets = namedtuple(  # type: ignore[misc]
    "Offsets", [name.removeprefix("opt.") for name in _MODEL_ARRAYS + _MODEL_VALUES + _DATA_ARRAYS]
)


class _Plugin(ctypes.Structure):
    """mjpPlugin, as in mjplugin.h."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("nattribute", ctypes.c_int),
        ("attributes", ctypes.c_void_p),
        ("capabilityflags", ctypes.c_int),
        ("needstage", ctypes.c_int),
        *(
            (callback, ctypes.c_void_p)
            for callback in (
                *("nstate", "nsensordata", "init", "destroy", "copy", "reset", "compute"),
                *("advance", "visualize", "actuator_act_dot", "sdf_distance", "sdf_gradient"),
                *("sdf_staticdistance", "sdf_attribute", "sdf_aabb"),
            )
        ),
    )


def _cast(_context: Any, _address: Any, kind: Any) -> Any:
    """Cast an address to a pointer to `kind`."""
    pointer = numba.types.CPointer(kind.instance_type)

    def cast(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(pointer))

    return pointer(intp, kind), cast


_pointer: Any = intrinsic(_cast)


@register_jitable
def _array(field: int, kind: Any) -> Any:
    """The array that the pointer field at this address points to."""
    return _pointer(_pointer(field, intp)[0], kind)


@register_jitable
def _inflow(m: int, d: int, at: Any, site: int) -> float:
    """The site's speed through the air along its own z axis, in m/s."""
    body = _array(m + at.site_bodyid, int32)[site]
    root = _array(m + at.body_rootid, int32)[body]
    position, frame = _array(d + at.site_xpos, float64), _array(d + at.site_xmat, float64)
    twist, centre = _array(d + at.cvel, float64), _array(d + at.subtree_com, float64)
    speed = 0.0
    for x in range(3):
        y, z = (x + 1) % 3, (x + 2) % 3
        velocity = twist[6 * body + 3 + x] - _pointer(m + at.wind, float64)[x]
        velocity += twist[6 * body + y] * (position[3 * site + z] - centre[3 * root + z])
        velocity -= twist[6 * body + z] * (position[3 * site + y] - centre[3 * root + y])
        speed += velocity * frame[9 * site + 3 * x + 2]
    return speed


def _compile_forces(at: Any) -> Any:
    # A closure, because numba keys its cache on closed-over values: new offsets recompile.
    @numba.cfunc(numba.void(intp, intp, int32, int32), cache=True, error_model="numpy")
    def forces(m: int, d: int, instance: int, _capability: int) -> None:
        user, width = _array(m + at.actuator_user, float64), _pointer(m + at.nuser_actuator, int64)
        for rotor in range(_pointer(m + at.nactuator, int64)[0]):
            if _array(m + at.actuator_plugin, int32)[rotor] != instance:
                continue
            state, row = _array(m + at.actuator_actadr, int32)[rotor], rotor * width[0]
            if state < 0 or width[0] < 3:  # malformed: reading on would leave the arrays
                continue
            speed = _array(d + at.act, float64)[state]
            force = speed * speed
            max_rpm, diameter, slope = user[row], user[row + 1], user[row + 2]
            if slope != 0:
                inflow = _inflow(m, d, at, _array(m + at.actuator_trnid, int32)[2 * rotor])
                force = max(force - slope * speed * inflow / (max_rpm / 60 * diameter), 0.0)
            output = _array(m + at.actuator_outadr, int32)[rotor]
            _array(d + at.actuator_force, float64)[output] = force

    return forces


@numba.cfunc(int32(), cache=True)
def _nothing() -> int:
    """Serves as `nstate`, `init` and `reset`: the plugin has no state of its own."""
    return 0


def _checked_offsets() -> Any:
    model = mujoco.MjModel.from_xml_string(
        '<mujoco><worldbody><body><freejoint/><geom size="1"/><site name="s"/></body></worldbody>'
        '<actuator><general site="s" dyntype="filter" user="1"/></actuator></mujoco>'
    )
    data = mujoco.MjData(model)
    if not (
        all(structs.pointer_matches(model, "mjModel", name) for name in _MODEL_ARRAYS)
        and all(structs.pointer_matches(data, "mjData", name) for name in _DATA_ARRAYS)
    ):
        raise QuadError(
            f"the rotor plugin cannot read the structs of MuJoCo {mujoco.__version__}: "
            "install mujoco~=4.2.0"
        )
    return Offsets(
        *(structs.offset("mjModel", name) for name in _MODEL_ARRAYS + _MODEL_VALUES),
        *(structs.offset("mjData", name) for name in _DATA_ARRAYS),
    )


@cache
def register() -> object:
    """Register the plugin with MuJoCo, once. The cached result keeps its code alive."""
    forces = _compile_forces(_checked_offsets())
    plugin = _Plugin(
        name=PLUGIN.encode(),
        capabilityflags=int(mujoco.mjtPluginCapabilityBit.mjPLUGIN_ACTUATOR),
        nstate=_nothing.address,
        init=_nothing.address,
        reset=_nothing.address,
        compute=forces.address,
    )
    folder = Path(mujoco._structs.__file__).parent
    library = next(path for name in ("libmujoco.*", "mujoco.dll") for path in folder.glob(name))
    ctypes.CDLL(str(library)).mjp_registerPlugin(ctypes.byref(plugin))
    return forces
