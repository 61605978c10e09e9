"""MuJoCo's C structs, which its bindings hide: where their fields lie, and a plugin's own."""

import ctypes
import math
from functools import cache
from pathlib import Path
from typing import Any

import mujoco
import numba
from mujoco.introspect import ast_nodes, enums, structs

from quad_mj.common.kernel import callback

# Where ctypes has another name for a scalar.
_C_NAMES = {"mjtByte": "ubyte", "mjtBool": "bool", "mjtNum": "double", "mjtSize": "int64"}
_C_NAMES |= {"uintptr_t": "size_t", "uint64_t": "uint64"} | dict.fromkeys(enums.ENUMS, "int")
_CALLBACKS = (
    *("nstate", "nsensordata", "init", "destroy", "copy", "reset", "compute", "advance"),
    *("visualize", "actuator_act_dot", "sdf_distance", "sdf_gradient", "sdf_staticdistance"),
    *("sdf_attribute", "sdf_aabb"),
)


def offset(struct: str, path: str) -> int:
    """Bytes from the start of `struct` to a field such as `nbody` or `opt.wind`."""
    layout, total = _named_type(struct), 0
    for name in path.split("."):
        total += getattr(layout, name).offset
        layout = dict(layout._fields_)[name]
    return total


@cache
def _named_type(name: str) -> Any:
    return getattr(ctypes, f"c_{_C_NAMES.get(name, name)}", None) or _c_type(structs.STRUCTS[name])


def _c_type(node: Any) -> Any:
    if isinstance(node, ast_nodes.PointerType):
        return ctypes.c_void_p
    if isinstance(node, ast_nodes.ValueType):
        return _named_type(node.name)
    if isinstance(node, ast_nodes.ArrayType):
        return _c_type(node.inner_type) * math.prod(node.extents)
    fields = [(field.name, _c_type(field.type)) for field in node.fields]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})


class _Plugin(ctypes.Structure):
    """mjpPlugin, as in mjplugin.h."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("nattribute", ctypes.c_int),
        ("attributes", ctypes.c_void_p),
        ("capabilityflags", ctypes.c_int),
        ("needstage", ctypes.c_int),
        *((name, ctypes.c_void_p) for name in _CALLBACKS),
    )


@callback(numba.int32())
def _nothing() -> int:
    """Serves as `nstate`, `init` and `reset`: the plugin has no state of its own."""
    return 0


def register_actuator(name: bytes, compute: int) -> None:
    """`compute` is a C function's address. It must outlive every model."""
    kind = int(mujoco.mjtPluginCapabilityBit.mjPLUGIN_ACTUATOR)
    plugin = _Plugin(name=name, capabilityflags=kind, compute=compute)
    plugin.nstate = plugin.init = plugin.reset = _nothing.address
    folder = Path(mujoco.__file__).parent
    library = next(path for file in ("libmujoco.*", "mujoco.dll") for path in folder.glob(file))
    ctypes.CDLL(str(library)).mjp_registerPlugin(ctypes.byref(plugin))
