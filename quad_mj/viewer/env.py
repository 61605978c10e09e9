"""Gymnasium's render modes."""

import numpy as np

from quad_mj.tasks.rig import Rig
from quad_mj.viewer.offscreen import Offscreen
from quad_mj.viewer.sources import Watcher
from quad_mj.viewer.stage import Stage
from quad_mj.viewer.window import Window


class EnvRenderer:
    def __init__(self, rig: Rig, mjcf: str, task: str, mode: str) -> None:
        self.stage = Stage({"craft": mjcf}, task, lowest=-3.0 * (task == "spiral"))
        self.watcher = Watcher(rig, self.stage.arm)
        self.screen = Window(self.stage) if mode == "human" else Offscreen(self.stage, 640, 480)

    def render(self) -> np.ndarray | None:
        moment, rig = self.watcher.moment(), self.watcher.rig
        if isinstance(self.screen, Offscreen):
            self.stage.show([moment])
            return self.screen.picture(self.stage.captions(rig.tick[0] * rig.sim.dt))
        if self.screen.handle.is_running():
            with self.screen.handle.lock():
                self.stage.show([moment])
            self.screen.draw(self.stage.captions(rig.tick[0] * rig.sim.dt))
        return None

    def close(self) -> None:
        self.screen.close()
