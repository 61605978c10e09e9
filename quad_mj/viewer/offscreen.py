"""Pictures of a stage, with no window."""

from collections.abc import Mapping

import mujoco
import numpy as np

from quad_mj.viewer import opengl
from quad_mj.viewer.stage import Stage


class Offscreen:
    def __init__(self, stage: Stage, width: int, height: int) -> None:
        self.stage, self.viewport = stage, mujoco.MjrRect(0, 0, width, height)
        stage.model.vis.global_.offwidth, stage.model.vis.global_.offheight = width, height
        self.gl = opengl.offscreen_context(width, height)
        self.gl.make_current()
        self.context = mujoco.MjrContext(stage.model, 100 if height < 700 else 150)
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self.context)
        self.scene, self.camera = mujoco.MjvScene(stage.model, 10_000), mujoco.MjvCamera()

    def picture(self, captions: Mapping[str, str]) -> np.ndarray:
        """(height, width, 3), RGB."""
        stage, everything = self.stage, mujoco.mjtCatBit.mjCAT_ALL
        stage.frame_camera(self.camera)
        options = mujoco.MjvOption()
        mujoco.mjv_updateScene(
            stage.model, stage.data, options, None, self.camera, everything, self.scene
        )
        stage.decorate(self.scene)
        self.gl.make_current()
        mujoco.mjr_render(self.viewport, self.scene, self.context)
        font, corner = mujoco.mjtFont.mjFONT_NORMAL, mujoco.mjtGridPos.mjGRID_TOPLEFT
        names, values = "\n".join(captions), "\n".join(captions.values())
        mujoco.mjr_overlay(font, corner, self.viewport, names, values, self.context)
        pixels = np.empty((self.viewport.height, self.viewport.width, 3), np.uint8)
        mujoco.mjr_readPixels(pixels, None, self.viewport, self.context)
        return pixels[::-1].copy()

    def close(self) -> None:
        self.gl.make_current()
        self.context.free()
        self.gl.free()
