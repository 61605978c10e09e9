"""Many crafts, stepped together by `mujoco.batch`."""

import math

import mujoco
import numba
import numpy as np
from mujoco.batch import Batch

from quad_mj.common import Diverged, QuadError
from quad_mj.common.kernel import callback
from quad_mj.sim import dynamics
from quad_mj.sim.airframe import mjcf
from quad_mj.sim.airframe.nominal import GRAVITY, Airframe
from quad_mj.sim.airframe.refusals import MAX_SAG
from quad_mj.sim.airframe.rigid_body import flight_model, rotation_matrix
from quad_mj.sim.arrays import to_body
from quad_mj.sim.conditions import Conditions, World
from quad_mj.sim.crafts import COLUMNS, WIDTH, Crafts
from quad_mj.sim.rotor import USER_VALUES
from quad_mj.sim.sensors import NoisyImu, StateEstimate
from quad_mj.sim.world import Imperfections, Turbulence, moments_about

CRAFTS_PER_THREAD = 24  # with fewer, waking a thread costs more than it saves
LONGEST_STEP_S = 0.002  # a slower controller's `dt` is several steps of the physics
LEAST_THRUST = 1e-9  # of the airframe's: a rotor's gear must still point along its axis
MOST_PRODUCT = 0.05  # of inertia, over the least moment


class Simulator:
    """`count` crafts. The array attributes are live: a write sets the state.

    `pos` and `vel` are in the world frame, `quat` is wxyz, `rate` is in the body frame, and
    `rotor_speed` is a fraction of the maximum. A `pinned` craft turns about its centre of mass.
    `crafts` are their numbers, which only `reset` and `change` write.
    """

    def __init__(self, conditions: Conditions, count: int, dt: float, *, pinned: bool) -> None:
        _quieten_mujoco()
        world, self.substeps = conditions.world, max(math.ceil(dt / LONGEST_STEP_S - 1e-9), 1)
        self.count, self.dt, self.airframe = count, dt, conditions.airframe
        whole, physics_dt = mjcf.parse(conditions.mjcf).compile(), dt / self.substeps
        air, imu = world.drag > 0, conditions.accelerometer
        model = flight_model(whole, physics_dt, world.delay_s, pinned=pinned, air=air, imu=imu)
        threads = max(1, min(conditions.threads, count // CRAFTS_PER_THREAD))
        self.batch = Batch(model, count, threads)
        self.fields = CraftFields(self.batch, self.airframe, world)
        physics = self.airframe, self.fields.axes, physics_dt, pinned
        self.imperfections = Imperfections(world, conditions.imu, *physics)
        self.rng, self._rows = self.imperfections.rng, self.fields.nominal.rows.repeat(count, 0)
        self.crafts = Crafts(np.broadcast_to(self._rows, self._rows.shape))  # a read-only view
        self.imu = NoisyImu(self.crafts, self.rng)
        self.turbulence = Turbulence(self.batch, self.crafts, world.gust_m_s, self.rng)
        self._filters_gyro = False

        qpos, qvel = self.batch.bind("qpos"), self.batch.bind("qvel")
        self.quat, self.rate = qpos[:, -4:], qvel[:, -3:]
        self.pos = np.zeros((count, 3)) if pinned else qpos[:, :3]
        self.vel = np.zeros((count, 3)) if pinned else qvel[:, :3]
        self.rotor_speed, self.throttle = self.batch.bind("act"), self.batch.bind("ctrl")
        self.push = self.batch.bind("xfrc_applied")[:, self.fields.body]  # world frame
        self.gyro = np.zeros((count, 3))
        self._sensor = self.batch.bind("sensordata") if conditions.accelerometer else None
        self._specific_force, self._has_stepped = np.zeros((count, 3)), np.zeros(count, bool)

    def seed(self, seed: int | np.random.SeedSequence) -> None:
        self.rng.bit_generator.state = np.random.PCG64(seed).state
        self.imperfections.estimate_rng.bit_generator.state = np.random.PCG64(seed).jumped(2).state
        self.imu.reseeded()

    def nominal(self, count: int) -> Crafts:
        """So many of the airframe, before the world has had its way with them."""
        return Crafts(self.fields.nominal.rows.repeat(count, 0))

    def reset(
        self,
        ids: np.ndarray,
        rotor_speed: np.ndarray | float,
        nominal: Crafts | None = None,
        distinct: int | None = None,
    ) -> None:
        """Put these crafts level and at rest at the origin, each drawn anew about its `nominal`.

        With `distinct`, only so many are drawn, and entry i of `ids` is craft i % distinct, in that
        craft's gusts. They depend on the seed, and not on `dt` or on the number of `ids`. This is
        for comparisons: `state` does not record which entries share their gusts.
        """
        crafts = self.imperfections.draw(nominal or self.nominal(len(ids)), distinct)
        self.change(ids, crafts)
        self.batch.reset(ids, stage=mujoco.mjtStage.mjSTAGE_NONE)
        self.turbulence.start(ids, distinct)
        self.rotor_speed[ids], self._has_stepped[ids] = rotor_speed, False
        holding = dynamics.throttle_for(crafts, self.rotor_speed[ids])
        self.throttle[ids] = np.minimum(holding, 1)
        if self.batch.model.nhistory:  # commands still on their way hold the same speed
            history = self.batch.bind("history").reshape(self.count, 4, -1)
            samples = self.batch.model.actuator_history[0, 0]
            history[ids, :, -samples:] = self.throttle[ids, :, None]

    def change(self, ids: np.ndarray, crafts: Crafts) -> None:
        """Give these crafts other numbers, and leave their motion as it is."""
        self.fields.write(ids, crafts)
        self._rows[ids] = crafts.rows
        self._filters_gyro = bool(self.crafts.gyro_filter.any())
        self.turbulence.is_rough = bool(self.crafts.rough_air.any())
        self.turbulence.torque[ids] *= crafts.rough_air.any(axis=1, keepdims=True)

    def calm(self, *noises: str) -> None:
        """No more rough air, nor these, so that all that is left is the controller's doing."""
        crafts = self.crafts[:]
        for name in ("rough_air", *noises):
            setattr(crafts, name, 0)
        self.change(np.arange(self.count), crafts)

    def rest(self, ids: np.ndarray, pos: np.ndarray, quat: np.ndarray) -> None:
        """These crafts stand so on the ground, and their accelerometers feel it."""
        self.pos[ids], self.quat[ids], self.vel[ids], self.rate[ids] = pos, quat, 0, 0
        self._specific_force[ids] = to_body(quat, np.array([[0, 0, GRAVITY]]))
        self.read_gyro(ids)

    def read_gyro(self, ids: np.ndarray | None = None) -> None:
        """Refresh `gyro`. The rate comes from `qvel`, since MuJoCo's sensors are one step stale."""
        if ids is None and not self._filters_gyro:
            self.imu.read_gyro(self.rate, self.rotor_speed, self.gyro)
            return
        self.imu.read_gyro(self.rate, self.rotor_speed, fresh := np.empty_like(self.gyro))
        if ids is None:
            self.gyro[:] = dynamics.filtered_gyro(self.crafts, self.gyro, fresh, self.dt)
        else:
            self.gyro[ids] = fresh[ids]

    def read_accelerometer(self) -> np.ndarray:
        """(n, 3): specific force at the IMU, in body axes, in m/s².

        It is that of the last physics step, or of the present state for a craft just reset.
        """
        if self._sensor is None:
            raise QuadError("the accelerometer is off: fly in Conditions(accelerometer=True)")
        if (fresh := ~self._has_stepped).any():
            self.batch.forward(fresh)
            self._specific_force[fresh] = self._sensor[fresh]
        return self.imu.read_accelerometer(self._specific_force)

    def state_estimate(self, world: World) -> StateEstimate:
        motion = self.pos, self.vel, self.quat
        return StateEstimate(world, self.crafts, motion, self.dt, self.imperfections.estimate_rng)

    def rotor_thrust(self, rotor_speed: np.ndarray) -> np.ndarray:
        """(…, n, 4): in N, in still air, of each craft's own rotors at these speeds."""
        along_axes = self.crafts.wrench[:, 0] / self.airframe.rotor_axis[:, 2]
        return along_axes * rotor_speed**2

    def step(self, throttle: np.ndarray) -> None:
        """Advance by `dt`. MuJoCo clips the throttles to [0, 1]."""
        self.throttle[:] = throttle
        self.turbulence.blow(self.dt)
        self.batch.step(nstep=self.substeps)
        if self._sensor is not None:
            self._specific_force[:], self._has_stepped[:] = self._sensor, True
        self.read_gyro()

    def check(self) -> None:
        """Raise if a craft has diverged since its reset: MuJoCo would only restart it, silently."""
        if self.batch.warning.any():
            craft, kind = np.argwhere(self.batch.warning[..., 1])[0]
            cause = mujoco.mju_warningText(kind, self.batch.warning[craft, kind, 0])
            raise Diverged(f"the simulation diverged: {cause}")

    def state(self) -> dict[str, object]:
        """All that changes while flying, as live objects."""
        live = {
            "rows": self.batch.state,
            "rng": self.rng,
            "gyro": self.gyro,
            "imu": self.imu.state(),
            "estimate_rng": self.imperfections.estimate_rng,
            "crafts": self._rows,
            "varies": self.fields.varies,
            "wind": self.turbulence.wind,
        }
        if self._sensor is not None:
            live |= {"specific_force": self._specific_force, "has_stepped": self._has_stepped}
            live["accelerometer_rng"] = self.imu.accelerometer_rng
        return live

    def restored(self) -> None:
        """Call after writing into `state()`, so that MuJoCo gets the crafts' numbers."""
        self.change(np.arange(self.count), self.crafts)


@callback(numba.float64())
def _stopped_clock() -> float:
    return 0.0


def _quieten_mujoco() -> None:
    """`check` reports MuJoCo's warnings, so keep them off the console and out of MUJOCO_LOG.TXT."""
    config = mujoco.MjLogConfig.get()
    config.logto_console = config.logto_file = False
    config.set()
    # The bindings time every stage of every step, which takes half as long again as the step.
    if mujoco.get_mjcb_time() is None:  # a user's own clock stays
        mujoco.set_mjcb_time(_stopped_clock.ctypes)


class CraftFields:
    """Rows of craft numbers as the batch's fields. A field is expanded only once crafts differ."""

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
        if varying - {"gyro_bias", "gyro_deviation", "accel_deviation"}:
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
            user, at = field("actuator_user"), USER_VALUES.index
            momentum = np.linalg.norm(crafts.rotor_momentum, axis=1)
            user[ids, :, at("rotor_inertia_kg_m2")] = momentum / self.top_rad_s
            user[ids, :, at("speed_curve")] = crafts.speed_curve
            user[ids, :, at("battery_sag")] = crafts.battery_sag
            user[ids, :, at("rotor_drag_n_s_m")] = crafts.rotor_drag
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
        world, step, latest = self.world, self.model.opt.timestep, self.world.estimate_delay_s
        room = self.nominal.delay + world.delay_s + step * bool(world.delay_s) / 2 + 1e-9
        positive = np.hstack([crafts.mass, crafts.lag, crafts.lag_down, crafts.speed_curve])
        for is_wrong, rule in (
            (~np.isfinite(crafts.rows), "numbers must be finite"),
            (positive <= 0, "mass, lags and speed_curve must be above 0"),
            (crafts.wrench[:, 0] < 0, "thrust cannot be negative"),
            (crafts.rotor_drag < 0, "rotor_drag cannot be negative"),
            (crafts.battery_sag > MAX_SAG, f"battery_sag must be at most {MAX_SAG}"),
            (crafts.delay > room, "delay must be at most the airframe's and world.delay_s"),
            (crafts.lateness > latest, "lateness must be within world.estimate_delay_s"),
            (not world.drag and crafts.air_density, "air_density needs world.drag above 0"),
        ):
            if np.any(is_wrong):
                raise QuadError(f"a craft's {rule}")
