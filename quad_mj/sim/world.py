"""The imperfect world: how each simulated craft differs from its airframe."""

import numpy as np
from mujoco.batch import Batch

from quad_mj.sim import rotor_spec
from quad_mj.sim.conditions import World
from quad_mj.sim.rotor import USER_VALUES

AIR_DENSITY = 1.2  # kg/m³
ROTOR_INERTIA = USER_VALUES.index("rotor_inertia_kg_m2")


class Imperfections:
    """Draws each craft's model from the spreads in `World`.

    A field gets per-craft values only if its spread is not zero: a perfect world costs nothing.
    """

    def __init__(self, batch: Batch, world: World, rng: np.random.Generator) -> None:
        self.batch, self.world, self.rng = batch, world, rng
        self.model = batch.model
        self.body = int(self.model.jnt_bodyid[0])
        self.mean_wind = np.zeros((batch.nsim, 3))
        user = rotor_spec.user_values(self.model)
        self.speed_curve = user["speed_curve"][0] or 1.0
        has_momentum = user["rotor_inertia_kg_m2"].any()
        spreads = {
            "body_mass": world.mass or self.model.nq == 7,  # a free craft may get a payload
            "body_inertia": world.inertia,
            "actuator_gear": world.rotor or world.cog_m or world.battery,
            "actuator_user": has_momentum and (world.rotor_inertia or world.battery),
            "actuator_dynprm": world.lag,
            "actuator_delay": world.delay_s,
            "opt.density": world.drag,
            "opt.wind": world.wind_m_s or world.gust_m_s,
        }
        self.fields = {name: batch.expand(name) for name, spread in spreads.items() if spread}

    def draw(self, ids: np.ndarray, mass_factor: np.ndarray | float, crafts: int | None) -> None:
        """Draw a craft for each of `ids`, or only `crafts` of them, which are dealt out in turn."""
        world, model, fields, body = self.world, self.model, self.fields, self.body
        n = crafts or len(ids)
        dealt = np.arange(len(ids)) % n
        if "body_mass" in fields:
            factor = mass_factor * self._factor(world.mass, n)[dealt]
            fields["body_mass"][ids, body] = model.body_mass[body] * factor
        if "body_inertia" in fields:
            inertia = model.body_inertia[body] * self._factor(world.inertia, n, 3)
            fields["body_inertia"][ids, body] = real_moments(inertia)[dealt]
        # A weaker battery turns the rotors more slowly, at the same share of their top speed.
        voltage = (
            1 - self.rng.uniform(0, world.battery, (n, 1)) if world.battery else np.ones((n, 1))
        )
        pace = voltage**self.speed_curve
        if "actuator_gear" in fields:
            fields["actuator_gear"][ids] = (self._gear(n) * pace[..., None] ** 2)[dealt]
        if "actuator_user" in fields:
            factor = pace * (1 + world.rotor_inertia) ** self.rng.uniform(-1, 1, (n, 1))
            inertia = model.actuator_user[:, ROTOR_INERTIA] * factor
            fields["actuator_user"][ids, :, ROTOR_INERTIA] = inertia[dealt]
        if "actuator_dynprm" in fields:
            lags = model.actuator_dynprm * self._factor(world.lag, n, 1, 1)
            fields["actuator_dynprm"][ids] = lags[dealt]
        if "actuator_delay" in fields:
            late = self._steps_late(n, comparable=bool(crafts)) * model.opt.timestep
            fields["actuator_delay"][ids] = model.actuator_delay + late[dealt]
        if "opt.density" in fields:
            fields["opt.density"][ids] = AIR_DENSITY * self.rng.uniform(0, world.drag, n)[dealt]
        if "opt.wind" in fields:
            wind = on_level_disc(self.rng, world.wind_m_s, n)[dealt]
            fields["opt.wind"][ids] = self.mean_wind[ids] = wind
        self.refresh(ids)

    def refresh(self, ids: np.ndarray) -> None:
        """Recompute the constants that MuJoCo derives from mass and inertia."""
        if "body_mass" in self.fields or "body_inertia" in self.fields:
            self.batch.set_const(ids)

    def _steps_late(self, n: int, comparable: bool) -> np.ndarray:
        most = self.world.delay_s / self.model.opt.timestep
        if comparable:  # the same time at every step size, to the nearest step
            return np.round(most * self.rng.random((n, 1)))
        return self.rng.integers(0, round(most), (n, 1), endpoint=True)

    def _gear(self, n: int) -> np.ndarray:
        gear = self.model.actuator_gear * self._factor(self.world.rotor, n, 4, 1)
        # The origin stays at the centre of gravity, so a shift is a lever under every rotor.
        shift = np.tile(on_level_disc(self.rng, self.world.cog_m, n)[:, None], (1, 4, 1))
        for rotor, site in enumerate(self.model.actuator_trnid[:, 0]):
            w, axis = self.model.site_quat[site, 0], -self.model.site_quat[site, 1:]
            turned = np.cross(axis, shift[:, rotor])
            shift[:, rotor] += 2 * (w * turned + np.cross(axis, turned))  # into the site's frame
        gear[..., 3:] -= np.cross(shift, gear[..., :3])
        return gear

    def _factor(self, spread: float, *shape: int) -> np.ndarray:
        return self.rng.uniform(1 - spread, 1 + spread, shape)


def real_moments(moments: np.ndarray) -> np.ndarray:
    """(n, 3): no real body has one moment of inertia above the sum of the other two."""
    return np.minimum(moments, moments.sum(axis=1, keepdims=True) - moments)


def on_level_disc(rng: np.random.Generator, radius: float, n: int) -> np.ndarray:
    """(n, 3): vectors spread evenly over it."""
    size, angle = radius * np.sqrt(rng.random(n)), rng.uniform(0, 2 * np.pi, n)
    return np.stack([size * np.cos(angle), size * np.sin(angle), np.zeros(n)], axis=1)
