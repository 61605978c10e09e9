"""Find a working OpenGL, or say what to install.

Each kind is tried in a child process: a broken driver may crash or hang rather than raise.
"""

import importlib
import os
import subprocess
import sys
from functools import cache
from typing import Any

from quad_mj.common.errors import QuadError

_PROBE = (
    "import mujoco, mujoco.{0} as gl; context = gl.GLContext(8, 8); context.make_current(); "
    "mujoco.MjrContext(mujoco.MjModel.from_xml_string('<mujoco/>'), 100)"
)
_OFFSCREEN = {"linux": ("egl", "osmesa", "glfw"), "darwin": ("cgl", "glfw")}


@cache
def _works(kind: str) -> bool:
    command = [sys.executable, "-c", _PROBE.format(kind)]
    environment = os.environ | {"MUJOCO_GL": kind}
    try:
        probe = subprocess.run(command, env=environment, capture_output=True, timeout=30)
    except subprocess.TimeoutExpired:
        return False
    return probe.returncode == 0


def offscreen_context(width: int, height: int) -> Any:
    """Of the kind that MUJOCO_GL names, or else the first that works."""
    kinds, named = _OFFSCREEN.get(sys.platform, ("glfw",)), os.environ.get("MUJOCO_GL", "").lower()
    for kind in filter(_works, [k for k in kinds if k == named or not named]):
        return importlib.import_module(f"mujoco.{kind}").GLContext(width, height)
    advice = f"unset MUJOCO_GL={named}, or " if named else ""
    raise QuadError(
        f"OpenGL is not available: {advice}install OSMesa (Debian: apt install libosmesa6)"
    )


def require_window() -> None:
    if sys.platform == "darwin" and "MJPYTHON_BIN" not in os.environ:
        raise QuadError("on macOS, run `mjpython -m quad_mj view …`, or use --video FILE")
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        raise QuadError("there is no display: use --video FILE to write an MP4 or a GIF")
    if sys.platform != "darwin" and not _works("glfw"):
        raise QuadError(
            "the display gives no OpenGL window: check DISPLAY, install a driver "
            "(Debian: apt install libgl1 libgl1-mesa-dri), or use --video FILE"
        )
