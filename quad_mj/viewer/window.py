"""A stage in MuJoCo's own viewer."""

import queue
import threading
import time
from collections.abc import Callable, Mapping
from typing import Any

import mujoco

from quad_mj.viewer import opengl
from quad_mj.viewer.playback import KEYS, Playback
from quad_mj.viewer.sources import Live, Recording
from quad_mj.viewer.stage import Stage

FRAME_S = 1 / 60
LONGEST_FRAME_S = 0.25  # after a longer stall the clock skips, so that it never has to catch up


class Window:
    def __init__(self, stage: Stage, on_key: Callable[[int], None] | None = None) -> None:
        opengl.require_window()
        from mujoco import viewer

        before, self.stage = set(threading.enumerate()), stage
        self.handle: Any = viewer.launch_passive(
            stage.model, stage.data, key_callback=on_key, show_left_ui=False, show_right_ui=False
        )
        self._threads = set(threading.enumerate()) - before
        self._following: bool | None = None

    def draw(self, captions: Mapping[str, str], following: bool = True, keys: bool = False) -> None:
        handle, corner = self.handle, mujoco.mjtGridPos
        with handle.lock():
            if following != self._following:
                self.stage.frame_camera(handle.cam, following)
                self._following = following
            if following:
                self.stage.follow(handle.cam)
            handle.user_scn.ngeom = 0
            self.stage.decorate(handle.user_scn)
        boxes = {corner.mjGRID_TOPLEFT: captions} | (
            {corner.mjGRID_BOTTOMLEFT: KEYS} if keys else {}
        )
        handle.set_texts(
            [(None, place, "\n".join(box), "\n".join(box.values())) for place, box in boxes.items()]
        )
        handle.sync()

    def close(self) -> None:
        """Waits for the viewer's thread: it crashes if Python exits under it."""
        self.handle.close()
        for thread in self._threads:
            thread.join(timeout=10)


def play(stage: Stage, source: Recording | Live, playback: Playback) -> None:
    """Until the window is closed."""
    keys: queue.SimpleQueue[int] = queue.SimpleQueue()  # they come from the viewer's thread
    stage.show(source.moments(playback.time))
    window, last = Window(stage, keys.put), time.monotonic()
    try:
        while window.handle.is_running():
            while not keys.empty():
                playback.press(keys.get())
            time.sleep(max(last + FRAME_S - time.monotonic(), 0))
            elapsed, last = time.monotonic() - last, time.monotonic()
            playback.advance(min(elapsed, LONGEST_FRAME_S))
            if isinstance(source, Live):
                source.shoves[:] = stage.data.xfrc_applied[stage.bodies]
            moments = source.moments(playback.time)
            with window.handle.lock():
                stage.show(moments)
            captions = stage.captions(playback.time) | {"playback": playback.caption}
            window.draw(captions, playback.following, keys=True)
    finally:
        window.close()
