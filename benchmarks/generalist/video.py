"""One generalist catches six very different crafts from the same throw."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from PIL import Image

import quad_mj
from benchmarks.generalist.rivals import robust
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.generalist_benchmark import unseen_mjcfs
from quad_mj.tasks.track.missions import HOVER, Mission
from quad_mj.viewer.playback import Recording
from quad_mj.viewer.screens import Offscreen
from quad_mj.viewer.stage import Stage

SHOWN = ((1, 7, 28), (44, 56, 64))  # the unseen crafts' numbers, in rows
UPSIDE_DOWN = Mission(
    HOVER, 0, 3, yaw=0, attitude=(2.8, 0.4, 1), velocity=(1, 0.5, 1.5), rate=(3, -2, 2)
)
TILE, FRAME_S, SPEED, COLOURS = (260, 180), 0.08, 0.6, 24


class Tile(Stage):
    def frame_camera(self, camera: mujoco.MjvCamera, following: bool = True) -> None:
        super().frame_camera(camera, following)
        camera.distance *= 0.6

    def captions(self, time: float) -> dict[str, str]:
        (craft,), signals = self.airframes, self.leader.signals
        mass = f"{craft.mass:.2g} kg" if craft.mass >= 1 else f"{1000 * craft.mass:.0f} g"
        motors = f"{craft.most_load:.1f}:1, {1000 * craft.lag[0]:.0f} ms"
        return {mass: motors, f"{time:.1f} s": f"{np.linalg.norm(signals['pos']):.2f} m off"}


def frames(controller: Any, mjcf: str) -> Iterator[np.ndarray]:
    conditions = replace(robust(), mjcf=mjcf, accelerometer=True)
    fleet = TrackFleet.on([UPSIDE_DOWN], controller, conditions, max_tilt_deg=180)
    flight = {name: x[:, 0] for name, x in quad_mj.fly(fleet, controller, fleet.shown).items()}
    recording = Recording([flight | {"time": fleet.dt * np.arange(len(flight["pos"]))}])
    with closing(Offscreen(Tile({"": mjcf}, False, recording.lowest), *TILE)) as screen:
        for time in np.arange(0, recording.duration, SPEED * FRAME_S):
            yield screen.draw(recording.moments(time), time)


def write(controller: Any, path: Path) -> None:
    tiles = [[[*frames(controller, unseen_mjcfs()[k - 1])] for k in row] for row in SHOWN]
    whole = np.concatenate([np.concatenate(row, axis=2) for row in tiles], axis=1)
    first, *rest = (Image.fromarray(x).quantize(COLOURS, Image.Quantize.FASTOCTREE) for x in whole)
    first.save(path, save_all=True, append_images=rest, duration=1000 * FRAME_S, loop=0)
