"""Where a stage is drawn: in MuJoCo's own viewer, off screen, or into a video. All need OpenGL."""

import importlib
import os
import queue
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from PIL import Image
from rich.progress import track

from quad_mj.common import QuadError, files
from quad_mj.tasks import Fleet
from quad_mj.viewer.playback import KEYS, Live, Playback, Recording, Watcher
from quad_mj.viewer.stage import Moment, Stage

Size = tuple[int, int]
FRAME_S = 1 / 60
LONGEST_FRAME_S = 0.25  # after a longer stall the clock skips, so that it never has to catch up
# Frames a second, the usual size, and the most pixels in all: a GIF is built in memory.
VIDEOS = {".mp4": (30, (960, 540), 1e11), ".gif": (12.5, (640, 360), 1e9)}
CORNER = mujoco.mjtGridPos
_PROBE = (
    "import mujoco, mujoco.{0} as gl; context = gl.GLContext(8, 8); context.make_current(); "
    "mujoco.MjrContext(mujoco.MjModel.from_xml_string('<mujoco/>'), 100)"
)
_OFFSCREEN = {"linux": ("egl", "osmesa", "glfw"), "darwin": ("cgl", "glfw")}


@cache
def _works(kind: str) -> bool:
    """Tried in a child process: a broken driver may crash or hang rather than raise."""
    command = [sys.executable, "-c", _PROBE.format(kind)]
    environment = os.environ | {"MUJOCO_GL": kind}
    try:
        probe = subprocess.run(command, env=environment, capture_output=True, timeout=30)
    except subprocess.TimeoutExpired:
        return False
    return probe.returncode == 0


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


class Offscreen:
    def __init__(self, stage: Stage, width: int, height: int) -> None:
        """Its OpenGL is of the kind that MUJOCO_GL names, or else the first that works."""
        kinds, named = _OFFSCREEN.get(sys.platform, ("glfw",)), os.getenv("MUJOCO_GL", "").lower()
        if not (kind := next((x for x in kinds if named in (x, "") and _works(x)), None)):
            advice = f"unset MUJOCO_GL={named}, or " * bool(named) + "install OSMesa"
            raise QuadError(f"OpenGL is not available: {advice} (Debian: apt install libosmesa6)")
        self.stage, self.viewport = stage, mujoco.MjrRect(0, 0, width, height)
        stage.model.vis.global_.offwidth, stage.model.vis.global_.offheight = width, height
        self.gl = importlib.import_module(f"mujoco.{kind}").GLContext(width, height)
        self.gl.make_current()
        self.context = mujoco.MjrContext(stage.model, 100 if height < 700 else 150)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self.context)
        self.scene = mujoco.MjvScene(stage.model, 10_000)

    def draw(self, moments: Sequence[Moment], time: float, playback: Playback | None = None) -> Any:
        """A picture: (height, width, 3), RGB."""
        stage, options, every = self.stage, mujoco.MjvOption(), mujoco.mjtCatBit.mjCAT_ALL
        stage.show(moments)
        stage.frame_camera(camera := mujoco.MjvCamera())
        mujoco.mjv_updateScene(stage.model, stage.data, options, None, camera, every, self.scene)
        stage.decorate(self.scene)
        self.gl.make_current()
        mujoco.mjr_render(self.viewport, self.scene, self.context)
        font, texts = mujoco.mjtFont.mjFONT_NORMAL, _captions(stage, time, playback)
        mujoco.mjr_overlay(font, CORNER.mjGRID_TOPLEFT, self.viewport, *texts, self.context)
        pixels = np.empty((self.viewport.height, self.viewport.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, self.viewport, self.context)
        return pixels[::-1].copy()

    def close(self) -> None:
        self.gl.make_current()
        self.context.free()
        self.gl.free()


class Window:
    def __init__(self, stage: Stage, on_key: Callable[[int], None] | None = None) -> None:
        require_window()
        from mujoco import viewer

        before, self.stage = set(threading.enumerate()), stage
        self.handle: Any = viewer.launch_passive(
            stage.model, stage.data, key_callback=on_key, show_left_ui=False, show_right_ui=False
        )
        self._threads = set(threading.enumerate()) - before
        self._following: bool | None = None

    def draw(
        self, moments: Sequence[Moment], time: float, playback: Playback | None = None
    ) -> None:
        handle, following = self.handle, playback is None or playback.following
        if not handle.is_running():
            return
        with handle.lock():
            self.stage.show(moments)
            if following != self._following:
                self.stage.frame_camera(handle.cam, following)
                self._following = following
            if following:
                self.stage.follow(handle.cam)
            handle.user_scn.ngeom = 0
            self.stage.decorate(handle.user_scn)
        captions = None, CORNER.mjGRID_TOPLEFT, *_captions(self.stage, time, playback)
        keys = None, CORNER.mjGRID_BOTTOMLEFT, *_columns(KEYS)
        handle.set_texts([captions, keys] if playback else [captions])
        handle.sync()

    def close(self) -> None:
        """Waits for the viewer's thread: it crashes if Python exits under it."""
        self.handle.close()
        for thread in self._threads:
            thread.join(timeout=10)


def _captions(stage: Stage, time: float, playback: Playback | None) -> tuple[str, str]:
    return _columns(stage.captions(time) | ({"playback": playback.caption} if playback else {}))


def _columns(lines: Mapping[str, str]) -> tuple[str, str]:
    return "\n".join(lines), "\n".join(lines.values())


def play(stage: Stage, source: Recording | Live, playback: Playback) -> None:
    """Until the window is closed."""
    keys: queue.SimpleQueue[int] = queue.SimpleQueue()  # they come from the viewer's thread
    stage.show(source.moments(playback.time))
    with closing(Window(stage, keys.put)) as window:
        last = time.monotonic()
        while window.handle.is_running():
            while not keys.empty():
                playback.press(keys.get())
            time.sleep(max(last + FRAME_S - time.monotonic(), 0))
            elapsed, last = time.monotonic() - last, time.monotonic()
            playback.advance(min(elapsed, LONGEST_FRAME_S))
            if isinstance(source, Live):
                source.shoves[:] = stage.data.xfrc_applied[stage.bodies]
            window.draw(source.moments(playback.time), playback.time, playback)


class EnvRenderer(Watcher):
    """Gymnasium's render modes."""

    def __init__(self, fleet: Fleet, mjcf: str, mode: str) -> None:
        super().__init__(fleet)
        stage = Stage({"craft": mjcf}, fleet.pinned, 0 if fleet.pinned else min(self.lowest, 0) - 3)
        self.screen = Window(stage) if mode == "human" else Offscreen(stage, 640, 480)
        self.close = self.screen.close

    def render(self) -> np.ndarray | None:
        return self.screen.draw([self.moment()], self.fleet.tick[0] * self.fleet.dt)


def write_video(
    path: Path, stage: Stage, source: Recording | Live, playback: Playback, size: Size | None
) -> None:
    fps, usual_size, most_pixels = VIDEOS[kind := path.suffix.lower()]
    width, height = size or usual_size
    if not all(16 <= side <= 4096 and side % 2 == 0 for side in (width, height)):
        raise QuadError("--size takes two even numbers from 16 to 4096")
    times = np.arange(playback.start, playback.end, playback.speed / fps)
    if len(times) * width * height > most_pixels:
        raise QuadError(f"{len(times):,} frames are too many for a {kind}: use --span or --speed")

    with closing(Offscreen(stage, width, height)) as screen, files.atomic(path) as file:
        shown = track(times, "Rendering", transient=True)
        pictures = (Image.fromarray(screen.draw(source.moments(t), t, playback)) for t in shown)
        if kind == ".gif":
            first, *rest = (x.quantize(32, Image.Quantize.FASTOCTREE) for x in pictures)
            first.save(file, "GIF", save_all=True, append_images=rest, duration=1000 / fps, loop=0)
            return
        import av  # it is slow to import

        with av.open(file, "w", format="mp4") as container:
            stream = container.add_stream("libx264", int(fps), options={"preset": "veryfast"})
            stream.width, stream.height, stream.pix_fmt = width, height, "yuv420p"
            for picture in pictures:
                container.mux(stream.encode(av.VideoFrame.from_image(picture)))
            container.mux(stream.encode())
