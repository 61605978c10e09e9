"""Rows of craft numbers as the fields of MuJoCo's batch."""

import numpy as np
from mujoco.batch import Batch

from quad_mj.common.errors import QuadError
from quad_mj.sim.airframe.nominal import Airframe
from quad_mj.sim.airframe.refusals import MAX_SAG
from quad_mj.sim.airframe.rigid_body import rotation_matrix
from quad_mj.sim.conditions import World
from quad_mj.sim.crafts import COLUMNS, WIDTH, Crafts
from quad_mj.sim.rotor import USER_VALUES
from quad_mj.sim.world import moments_about

LEAST_THRUST = 1e-9  # of the airframe's: a rotor's gear must still point along its axis
MOST_PRODUCT = 0.05  # of inertia, over the least moment


class CraftFields:
    """A field gets a value for each craft only once they differ, so alike ones cost nothing."""

    def __init__(self, batch: Batch, airframe: Airframe, world: World) -> None:
        self.batch, self.model, self.world = batch, batch.model, world
        self.body = int(self.model.jnt_bodyid[0])
        self.axes = rotation_matrix(self.model.body_iquat[self.body])
        sites = self.model.site_quat[self.model.actuator_trnid[:, 0]]
        self.site_axes = np.array([rotation_matrix(quat) for quat in sites])
        self.nominal, self.top_rad_s = Crafts.of([airframe]), airframe.max_rpm * np.pi / 30
        self.varies = np.zeros(WIDTH, bool)

    def write(self, ids: np.ndarray, crafts: Crafts) -> None:
        nominal, model, field = self.nominal, self.model, self.batch.expand
        self.varies |= (crafts.rows != nominal.rows).any(axis=0)
        columns = self.varies.tolist()
        varying = {name for name, place in COLUMNS.items() if any(columns[place])}
        if varying - {"gyro_bias", "gyro_deviation"}:
            self._check(crafts)
        if "mass" in varying:
            field("body_mass")[ids, self.body] = crafts.mass[:, 0]
        if "inertia" in varying:
            field("body_inertia")[ids, self.body] = self._moments(crafts)
        if "wrench" in varying:
            field("actuator_gear")[ids] = self._gear(crafts)
        if varying & {"lag", "lag_down"}:
            slower = np.where(crafts.lag_down == crafts.lag, 0, crafts.lag_down)
            field("actuator_dynprm")[ids, :, :2] = np.stack([crafts.lag, slower], axis=2)
        if varying & {"rotor_momentum", "speed_curve", "battery_sag", "rotor_drag"}:
            for name, values in (
                (
                    "rotor_inertia_kg_m2",
                    np.linalg.norm(crafts.rotor_momentum, axis=1) / self.top_rad_s,
                ),
                ("speed_curve", crafts.speed_curve),
                ("battery_sag", crafts.battery_sag),
                ("rotor_drag_n_s_m", crafts.rotor_drag),
            ):
                field("actuator_user")[ids, :, USER_VALUES.index(name)] = values
        if "delay" in varying:
            later = crafts.delay - nominal.delay
            field("actuator_delay")[ids] = np.maximum(model.actuator_delay + later, 0)
        if "air_density" in varying:
            field("opt.density")[ids] = crafts.air_density[:, 0]
        if "wind" in varying and not self.world.gust_m_s:  # gusts find their own way to the mean
            field("opt.wind")[ids] = crafts.wind
        if varying & {"mass", "inertia"}:
            self.batch.set_const(ids)

    def _moments(self, crafts: Crafts) -> np.ndarray:
        moments = moments_about(self.axes, crafts.inertia)
        products = crafts.inertia - (self.axes * moments[:, None]) @ self.axes.T
        if (np.abs(products).max(axis=(1, 2)) >= MOST_PRODUCT * moments.min(axis=1)).any():
            raise QuadError(
                "a craft's inertia must be positive, about the airframe's principal axes"
            )
        return moments

    def _gear(self, crafts: Crafts) -> np.ndarray:
        """The rotors stay on the airframe's sites, so another arm is a torque in their gears."""
        nominal = self.nominal.wrench
        share = np.maximum(crafts.wrench[:, :1] / nominal[:, :1], LEAST_THRUST)
        gear, torque = self.model.actuator_gear * share.mT, (crafts.wrench - share * nominal)[:, 1:]
        gear[..., 3:] += np.einsum("nir,rij->nrj", torque, self.site_axes)
        return gear

    def _check(self, crafts: Crafts) -> None:
        world, step = self.world, self.model.opt.timestep
        room = self.nominal.delay + world.delay_s + step * bool(world.delay_s) / 2 + 1e-9
        positive = np.hstack([crafts.mass, crafts.lag, crafts.lag_down, crafts.speed_curve])
        for is_wrong, rule in (
            (~np.isfinite(crafts.rows), "numbers must be finite"),
            (positive <= 0, "mass, lags and speed_curve must be above 0"),
            (crafts.wrench[:, 0] < 0, "thrust cannot be negative"),
            (crafts.rotor_drag < 0, "rotor_drag cannot be negative"),
            (crafts.battery_sag > MAX_SAG, f"battery_sag must be at most {MAX_SAG}"),
            (crafts.delay > room, "delay must be at most the airframe's and world.delay_s"),
            (
                crafts.lateness > world.estimate_delay_s,
                "lateness must be within world.estimate_delay_s",
            ),
            (not world.drag and crafts.air_density, "air_density needs world.drag above 0"),
        ):
            if np.any(is_wrong):
                raise QuadError(f"a craft's {rule}")
