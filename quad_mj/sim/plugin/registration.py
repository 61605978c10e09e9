"""Register compiled callbacks with MuJoCo as a plugin, which its Python bindings cannot do."""

import ctypes
from pathlib import Path

import mujoco
import numba

from quad_mj.common.kernel import callback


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


@callback(numba.int32())
def _nothing() -> int:
    """Serves as `nstate`, `init` and `reset`: the plugin has no state of its own."""
    return 0


def register_actuator(name: bytes, compute: int) -> None:
    """`compute` is a C function's address. It must outlive every model."""
    plugin = _Plugin(
        name=name,
        capabilityflags=int(mujoco.mjtPluginCapabilityBit.mjPLUGIN_ACTUATOR),
        nstate=_nothing.address,
        init=_nothing.address,
        reset=_nothing.address,
        compute=compute,
    )
    folder = Path(mujoco.__file__).parent
    library = next(path for file in ("libmujoco.*", "mujoco.dll") for path in folder.glob(file))
    ctypes.CDLL(str(library)).mjp_registerPlugin(ctypes.byref(plugin))
