"""The scene with its crafts, and what is drawn over it. It needs no OpenGL."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import mujoco
import numpy as np

from quad_mj.common.files import ASSETS
from quad_mj.export.stock_mjcf import without_plugin
from quad_mj.sim.airframe import mjcf as airframes
from quad_mj.sim.arrays import body_z, to_world

# Okabe and Ito's colours that stand out on a dark ground.
COLOURS = {
    "blue": (0.34, 0.71, 0.91),
    "orange": (0.9, 0.62, 0.0),
    "green": (0.0, 0.75, 0.55),
    "pink": (0.86, 0.5, 0.7),
    "yellow": (0.94, 0.89, 0.26),
    "red": (0.9, 0.35, 0.05),
}
WHITE = (1, 1, 1, 1)  # the reference
GEOM = mujoco.mjtGeom
PATH_PIXELS, TRAIL_PIXELS = 1.5, 3.0
SEGMENTS = 600  # in a trail or a path
NOSE = 1.8  # in arms: on a pinned craft, trails follow this point ahead of the craft


class Moment(NamedTuple):
    """One craft at one time. `path` and `trail` are (k, 3), of its position or else its x axis."""

    signals: Mapping[str, np.ndarray]
    path: np.ndarray
    trail: np.ndarray
    is_over: bool = False  # its recording has ended, and these are its last signals


class Stage:
    def __init__(self, crafts: Mapping[str, str], pinned: bool, lowest: float = 0.0) -> None:
        """`crafts` are MJCFs by label; the floor lies under the height `lowest`."""
        self.labels, self.pinned = list(crafts), pinned
        self.airframes = [airframes.describe(mjcf) for mjcf in crafts.values()]
        self.arm = max(np.linalg.norm(frame.rotor_pos, axis=1).max() for frame in self.airframes)
        self.colours = list(COLOURS.values())[: len(crafts)]
        places = np.arange(len(crafts)) - (len(crafts) - 1) / 2
        self.stands = np.outer(places, [0, 4.2 * self.arm * pinned, 0])

        scene = mujoco.MjSpec.from_file(str(ASSETS / "scene.xml"))
        scene.geom("floor").pos = (0, 0, lowest - 4 * self.arm)
        scene.stat.extent = 10 * self.arm
        for index, (mjcf, colour) in enumerate(zip(crafts.values(), self.colours, strict=True)):
            craft = airframes.parse(without_plugin(mjcf))
            for geom in (geom for geom in craft.geoms if 0 < geom.rgba[3] < 1):  # the propellers
                is_front = geom.pos[0] > 0
                geom.rgba = (*colour, 0.8) if is_front else (*np.multiply(colour, 0.55), 0.6)
            for geom in (geom for geom in craft.geoms if geom.rgba[:3].max() < 0.2):
                geom.rgba = (0.75, 0.77, 0.8, 1)  # a black frame is lost on this ground
            for part in (*craft.keys, *craft.actuators, *craft.sensors):
                craft.delete(part)
            scene.nuser_actuator = craft.nuser_actuator
            scene.worldbody.add_frame().attach_body(craft.joints[0].parent, f"{index}/", "")
        scene.option.disableflags = int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
        self.model = scene.compile()
        self.data = mujoco.MjData(self.model)
        self.bodies = self.model.jnt_bodyid

    def show(self, moments: Sequence[Moment]) -> None:
        """The camera and the shown reference are the leader's: the first craft that still flies."""
        self.moments, self.leader = moments, min(moments, key=lambda moment: moment.is_over)
        for index, (signals, *_) in enumerate(moments):
            joint, quat = self.data.joint(index), signals["quat"]
            (centre_w,) = to_world(quat[None], self.model.body_ipos[self.bodies[index]])
            joint.qpos = [*(signals["pos"] + self.stands[index] - centre_w), *quat]
            # The spring that the mouse pulls with is scaled by inertia and damped by velocity.
            joint.qvel[:3], joint.qvel[3:] = signals.get("vel", 0), signals["rate"]
        mujoco.mj_forward(self.model, self.data)

    def frame_camera(self, camera: mujoco.MjvCamera, following: bool = True) -> None:
        """Close to the leader, or far enough for its whole path."""
        camera.type, camera.elevation = mujoco.mjtCamera.mjCAMERA_FREE, -16
        camera.azimuth = 160 if self.pinned else 120
        camera.lookat[:] = 0
        if self.pinned:
            camera.distance = self.arm * (4.5 + 2.2 * len(self.labels))
        elif following:
            camera.distance = 13 * self.arm
            if loop := _upright_loop(self.leader.path):
                _, radius, azimuth = loop
                camera.azimuth, camera.elevation = azimuth + 20, -8
                camera.distance += 0.8 * radius
            self.follow(camera)
        else:
            path = self.leader.path
            camera.lookat[:] = (path.min(axis=0) + path.max(axis=0)) / 2
            camera.distance = max(1.4 * np.ptp(path, axis=0).max(), 13 * self.arm)

    def follow(self, camera: mujoco.MjvCamera) -> None:
        """In a loop it keeps towards the centre, so that the loop stays in sight."""
        pos, loop = self.leader.signals["pos"], _upright_loop(self.leader.path)
        camera.lookat[:] = 0.65 * pos + 0.35 * loop[0] if loop else pos

    def decorate(self, scene: mujoco.MjvScene) -> None:
        """Add the reference's path, each craft's trail, and an arrow for each rotor's thrust."""
        reach = NOSE * self.arm if self.pinned else 1
        for index, moment in enumerate(self.moments):
            stand, colour, signals = self.stands[index], self.colours[index], moment.signals
            is_own_path = not np.allclose(moment.path[-1], self.leader.path[-1], atol=0.05)
            if moment is self.leader or self.pinned or is_own_path:
                _line(scene, reach * moment.path + stand, PATH_PIXELS, WHITE)
            _line(scene, reach * moment.trail + stand, TRAIL_PIXELS, (*colour, 1))
            airframe, quat = self.airframes[index], signals["quat"][None]
            feet = signals["pos"] + stand + to_world(quat, airframe.rotor_pos)
            lengths = 6 * self.arm * signals["thrust"] / airframe.wrench[0] + 1e-4
            for foot, tip in zip(feet, feet + lengths[:, None] * body_z(quat), strict=True):
                _connect(scene, GEOM.mjGEOM_ARROW, foot, tip, 0.045 * self.arm, (*colour, 1))
        if not self.pinned:
            goal = self.leader.signals["ref_pos"]
            _connect(scene, GEOM.mjGEOM_CAPSULE, goal, goal + 1e-4, 0.1 * self.arm, WHITE)

    def captions(self, time: float) -> dict[str, str]:
        first = self.leader.signals
        if self.pinned:
            wanted = " ".join(f"{rate:+.0f}" for rate in np.degrees(first["setpoint"])) + " deg/s"
        else:
            wanted = " ".join(f"{place:+.2f}" for place in first["ref_pos"]) + " m"
        lines = {"time": f"{time:.3f} s", "setpoint": wanted}
        for label, colour, moment in zip(self.labels, COLOURS, self.moments, strict=False):
            name = f"{label} ({colour})" if len(self.labels) > 1 else label
            lines[name] = self._state(moment)
        return lines

    def _state(self, moment: Moment) -> str:
        signals = moment.signals
        if moment.is_over:
            return f"{'crashed' if signals.get('crashed') else 'ended'} at {signals['time']:.3f} s"
        if self.pinned:
            error = signals["rate"] + signals["gyro_bias"] - signals["setpoint"]
            return f"error {np.degrees(np.linalg.norm(error)):.1f} deg/s"
        distance = np.linalg.norm(signals["pos"] - signals["ref_pos"])
        return f"error {distance:.3f} m" + ", crashed" * bool(signals["crashed"])


def _upright_loop(path: np.ndarray) -> tuple[np.ndarray, float, float] | None:
    """Its centre, radius and axis's azimuth, if the path's second half is a vertical loop."""
    half = path[len(path) // 2 :]
    centre = (half.min(axis=0) + half.max(axis=0)) / 2
    (flat, narrow, wide), axes = np.linalg.eigh((half - centre).T @ (half - centre) / len(half))
    x, y, z = axes[:, 0]
    is_loop = narrow > max(wide / 2, 20 * flat, 0.01) and abs(z) < 0.3
    return (centre, np.sqrt(narrow + wide), np.degrees(np.arctan2(y, x))) if is_loop else None


def _line(scene: mujoco.MjvScene, points: np.ndarray, width: float, rgba: Any) -> None:
    if len(points) > SEGMENTS:
        points = np.vstack([points[:: len(points) // SEGMENTS + 1], points[-1]])
    for index in np.flatnonzero(np.abs(np.diff(points, axis=0)).max(axis=1, initial=0) > 1e-6):
        _connect(scene, GEOM.mjGEOM_LINE, points[index], points[index + 1], width, rgba)


def _connect(scene: Any, kind: Any, start: Any, end: Any, width: float, rgba: Any) -> None:
    if scene.ngeom < scene.maxgeom:
        geom, colour = scene.geoms[scene.ngeom], np.array(rgba, np.float32)
        mujoco.mjv_initGeom(geom, kind, np.zeros(3), np.zeros(3), np.eye(3).ravel(), colour)
        mujoco.mjv_connector(geom, kind, width, start, end)
        geom.emission = 1.0 if kind == GEOM.mjGEOM_LINE else 0.4
        scene.ngeom += 1
