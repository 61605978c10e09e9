"""Gymnasium's render modes."""

import numpy as np

from quad_mj.tasks.fleet import Fleet
from quad_mj.viewer.offscreen import Offscreen
from quad_mj.viewer.sources import Watcher
from quad_mj.viewer.stage import Stage
from quad_mj.viewer.window import Window


class EnvRenderer:
    def __init__(self, fleet: Fleet, mjcf: str, mode: str) -> None:
        lowest = 0.0 if fleet.pinned else min(fleet.path_of(0)[:, 2].min(), 0.0) - 3.0
        self.stage = Stage({"craft": mjcf}, fleet.pinned, lowest)
        self.watcher = Watcher(fleet, self.stage.arm)
        self.screen = Window(self.stage) if mode == "human" else Offscreen(self.stage, 640, 480)

    def render(self) -> np.ndarray | None:
        moment, fleet = self.watcher.moment(), self.watcher.fleet
        if isinstance(self.screen, Offscreen):
            self.stage.show([moment])
            return self.screen.picture(self.stage.captions(fleet.tick[0] * fleet.dt))
        if self.screen.handle.is_running():
            with self.screen.handle.lock():
                self.stage.show([moment])
            self.screen.draw(self.stage.captions(fleet.tick[0] * fleet.dt))
        return None

    def close(self) -> None:
        self.screen.close()
