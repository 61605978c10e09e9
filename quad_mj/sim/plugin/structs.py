"""Where MuJoCo's C structs keep their fields, for callbacks that get only a pointer."""

import ctypes
from functools import cache
from typing import Any

import mujoco
from mujoco.introspect import ast_nodes, enums, structs

_SCALARS: dict[str, Any] = {
    "char": ctypes.c_char,
    "mjtByte": ctypes.c_ubyte,
    "mjtBool": ctypes.c_bool,
    "int": ctypes.c_int,
    "float": ctypes.c_float,
    "mjtNum": ctypes.c_double,
    "mjtSize": ctypes.c_int64,
    "size_t": ctypes.c_size_t,
    "uintptr_t": ctypes.c_size_t,
    "uint64_t": ctypes.c_uint64,
}


def offset(struct: str, path: str) -> int:
    """Bytes from the start of `struct` to a field such as `nbody` or `opt.wind`."""
    layout, total = _named_type(struct), 0
    for name in path.split("."):
        total += getattr(layout, name).offset
        layout = dict(layout._fields_)[name]
    return total


def pointer_matches(owner: mujoco.MjModel | mujoco.MjData, struct: str, field: str) -> bool:
    """Whether the pointer at the computed offset is the array that the bindings expose."""
    pointer = ctypes.c_void_p.from_address(owner._address + offset(struct, field))
    return pointer.value == getattr(owner, field).ctypes.data


@cache
def _named_type(name: str) -> Any:
    if name in enums.ENUMS:
        return ctypes.c_int
    return _SCALARS.get(name) or _c_type(structs.STRUCTS[name])


def _c_type(node: Any) -> Any:
    if isinstance(node, ast_nodes.PointerType):
        return ctypes.c_void_p
    if isinstance(node, ast_nodes.ValueType):
        return _named_type(node.name)
    if isinstance(node, ast_nodes.ArrayType):
        array = _c_type(node.inner_type)
        for extent in node.extents:
            array *= extent
        return array
    fields = [(field.name, _c_type(field.type)) for field in node.fields]
    return type("Struct", (ctypes.Structure,), {"_fields_": fields})
