"""Refuse an MJCF that would not fly here as it does in plain MuJoCo, by name where possible."""

import copy
from typing import Any

import mujoco
import numpy as np

from quad_mj.common import QuadError
from quad_mj.sim import dynamics, rotor
from quad_mj.sim.airframe.nominal import GRAVITY, Airframe
from quad_mj.sim.airframe.rigid_body import RigidBody, flight_model, rotation_matrix, sensor_id
from quad_mj.sim.arrays import norm, to_body
from quad_mj.sim.plugin import rotor_spec

# Beyond these a value is plainly in grams, millimetres or milliseconds.
MAX_MASS_KG, MAX_ARM_M, MAX_LAG_S, MAX_DELAY_S = 25.0, 2.0, 1.0, 0.1
SPEED_CURVES = (0.3, 2.0)
MAX_DRAG = 5.0  # in 1/s, at hover
MAX_SAG = 0.45  # from a half, more throttle would give less speed
DT = 0.001
PROBES = 8
COMPARED = ("specific force", "angular acceleration", "change of rotor speed")  # 3, 3 and 4 columns
TOLERANCE = 5e-4  # of the largest value; a saved MJCF keeps six digits


def check_parts(model: mujoco.MjModel) -> None:
    rotors = (model.actuator_plugin >= 0) & (model.actuator_trntype == mujoco.mjtTrn.mjTRN_SITE)
    if rotors.tolist() != [True] * 4:
        way_in = "; `quad-mj airframe` converts plain motors" * (model.nactuator == 4)
        raise QuadError(
            f"the airframe needs four actuators, each a {rotor.PLUGIN} plugin on a site: "
            f"it has {model.nactuator}, of which {rotors.sum()} are rotors{way_in}"
        )
    lagging = model.actuator_dyntype == mujoco.mjtDyn.mjDYN_FILTEREXACT
    lag_up, lag_down = model.actuator_dynprm.T[:2]
    if not lagging.all() or (lag_up <= 0).any() or (lag_down < 0).any():
        raise QuadError('every rotor needs dyntype="filterexact", with its lag in s as dynprm')
    if model.nuser_actuator < 3 or (model.actuator_user[:, :2] <= 0).any():
        raise QuadError('every rotor needs user="MAX_RPM DIAMETER_M ADVANCE_SLOPE"')
    if not model.actuator_gear[:, :3].any(axis=1).all():
        raise QuadError('every rotor needs a thrust: gear="0 0 THRUST_N 0 0 TORQUE_N_M"')
    for sensor in ("gyro", "accelerometer"):
        if sensor_id(model, sensor) is None:
            raise QuadError(f"the airframe's IMU is incomplete: it has no <{sensor}> sensor")


def check_units(airframe: Airframe) -> None:
    arm = float(np.linalg.norm(airframe.rotor_pos, axis=1).max())
    if airframe.mass > MAX_MASS_KG or 0 < airframe.thrust_to_weight < 0.02:
        raise QuadError(f"a mass of {airframe.mass:g} kg cannot fly: is it in grams?")
    if arm > MAX_ARM_M:
        raise QuadError(f"an arm of {arm:g} m is over {MAX_ARM_M:g}: is it in millimetres?")
    if (lag := max(*airframe.lag, *airframe.lag_down)) > MAX_LAG_S:
        raise QuadError(f"a motor lag of {lag:g} s: is it in milliseconds?")
    if (ratio := airframe.thrust_to_weight) > 50:
        raise QuadError(f"the thrust is {ratio:.0f} times the weight: is it in grams?")
    gyration = np.sqrt(np.linalg.eigvalsh(airframe.inertia) / airframe.mass)
    if gyration.max() > 3 * arm or gyration.min() < arm / 30:
        raise QuadError(
            f"the inertia is impossible for {airframe.mass:g} kg on {arm:.3g} m arms: "
            "it must be in kg m²"
        )
    for name, values, low, high in (
        ("rotor inertia", airframe.rotor_inertia, 0, airframe.inertia[2, 2] / 4),
        ("speed curve", airframe.speed_curve, *SPEED_CURVES),
        ("battery sag", airframe.battery_sag, 0, MAX_SAG),
        ("rotor drag", 4 * airframe.rotor_drag * airframe.hover_speed / airframe.mass, 0, MAX_DRAG),
        ("delay", airframe.delay, 0, MAX_DELAY_S),
        ("gyro_noise_deg_s", np.degrees(airframe.gyro_noise), 0, 1e3),
        ("gyro_filter_s", airframe.gyro_filter, 0, MAX_DELAY_S),
        ("rough_air_deg_s2", np.degrees(airframe.rough_air), 0, 1e5),
    ):
        for value in np.ravel(values):
            if not low <= value <= high:
                raise QuadError(
                    f"a {name} of {value:g} is outside {low:g} to {high:.3g}: check its unit"
                )


def check_honoured(model: mujoco.MjModel) -> None:
    """Refuse what acts in plain MuJoCo, but has no place in the airframe that controllers know."""
    for name, is_there in (_rotor_extras(model) | _body_extras(model)).items():
        if np.any(is_there):
            raise QuadError(f"quad_mj cannot honour {name}")


def _rotor_extras(model: mujoco.MjModel) -> dict[str, Any]:
    def binds(name: str) -> np.ndarray:
        low, high = getattr(model, f"actuator_{name}range").T
        return getattr(model, f"actuator_{name}limited") & ((low > 0) | (high < 1))

    rescaled = model.actuator_ctrllimited & (model.actuator_ctrlrange != (0, 1)).any(axis=1)
    apart = rotor_spec.user_values(model)["battery_sag"] * np.ptp(model.actuator_plugin)
    return {
        'a ctrlrange other than "0 1": put the thrust at full throttle in gear': rescaled,
        "a rotor's forcerange: remove it": binds("force"),
        "a rotor's actrange: remove it": binds("act"),
        "a rotor's refsite: remove it": model.actuator_trnid[:, 1] >= 0,
        "rotors that differ in delay: give all four the same": np.ptp(model.actuator_delay),
        "a battery sag on separate plugin instances: give all four rotors the same instance": apart,
    }


def _body_extras(model: mujoco.MjModel) -> dict[str, Any]:
    damping = [*model.dof_damping, *model.dof_dampingpoly.ravel()]
    pulling = [*model.tendon_limited, *model.tendon_stiffness, *model.tendon_damping]
    off_gravity = np.abs(model.opt.gravity - (0, 0, -GRAVITY)) > 0.05
    disabled, bits = model.opt.disableflags, mujoco.mjtDisableBit
    found = {
        "armature: remove it, and add to the body's inertia": model.dof_armature,
        "joint damping: remove it, and use world.drag": damping,
        "frictionloss: remove it": [*model.dof_frictionloss, *model.tendon_frictionloss],
        "joint stiffness: remove it": [*model.jnt_stiffness, *model.jnt_stiffnesspoly.ravel()],
        "actuatorfrcrange: remove it": model.jnt_actfrclimited,
        "gravcomp: remove it": model.body_gravcomp,
        "an <equality> constraint: remove it": model.eq_active0,
        "a <tendon> that pulls: remove it": pulling,
        f"a gravity other than 0 0 -{GRAVITY}: remove it": off_gravity,
        "actuatorgroupdisable: remove it": model.opt.disableactuator >> model.actuator_group & 1,
        'the flag gravity="disable": remove it': disabled & int(bits.mjDSBL_GRAVITY),
        'the flag actuation="disable": remove it': disabled & int(bits.mjDSBL_ACTUATION),
    }
    for kind in ("gyro", "accelerometer"):
        sensor = sensor_id(model, kind)
        body = model.body_weldid[model.site_bodyid[model.sensor_objid[sensor]]]
        found[f"a <{kind}> that is not on the craft"] = body != model.jnt_bodyid
        found[f"the {kind}'s cutoff: remove it"] = model.sensor_cutoff[sensor]
        found[f"the {kind}'s delay: put it on the rotors"] = model.sensor_delay[sensor]
        found[f"the {kind}'s interval: remove it"] = model.sensor_interval[sensor]
    return found


def cross_check(original: mujoco.MjModel, kept: mujoco.MjModel, airframe: Airframe) -> None:
    """Hold `kept`, which is our text of the user's file, and its airframe to the `original`."""
    # The task and the world decide the time step, gravity, contacts and the air.
    plain = copy.copy(original)
    plain.opt.timestep, plain.opt.integrator = DT, mujoco.mjtIntegrator.mjINT_EULER
    plain.opt.gravity, plain.opt.wind = (0, 0, -GRAVITY), (0, 0, 0)
    plain.opt.density = plain.opt.viscosity = 0
    plain.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
    flown = flight_model(kept, DT, 0, pinned=False, air=False, imu=False)
    _same("the craft as flown", _simulated(flown), _simulated(plain))

    # The nominal airframe knows neither the advance ratio nor the side force of tilted rotors.
    plain.actuator_user[:, rotor.USER_VALUES.index("advance_slope")] = 0
    expected = _simulated(plain)
    expected[:, :2] = 0
    _, quat, _, rate, speed, throttle = _probes()
    change = dynamics.next_speed(airframe, speed, throttle, DT) - speed
    linear = dynamics.linear_acceleration(airframe, quat, speed) + np.array([0, 0, GRAVITY])
    angular = dynamics.angular_acceleration(airframe, rate, speed, change / DT)
    _same("the nominal airframe", np.hstack([to_body(quat, linear), angular, change]), expected)


def _probes() -> tuple[np.ndarray, ...]:
    """States to compare in, one a row. The velocity is that of the centre of mass."""
    rng = np.random.default_rng(0)
    quat, (pos, vel, rate) = rng.normal(size=(PROBES, 4)), rng.normal(0, 3, (3, PROBES, 3))
    speed, throttle = rng.uniform(-0.2, 1.2, (2, PROBES, 4)).clip(0, 1)
    return pos, quat / norm(quat)[:, None], vel, rate, speed, throttle


def _simulated(model: mujoco.MjModel) -> np.ndarray:
    """What is `COMPARED`, in body axes, with a row for each probe."""
    model.actuator_delay[:] = 0  # a single step would not see the throttle
    centre, rows = RigidBody(model).centre, []
    for pos, quat, vel, rate, speed, throttle in zip(*_probes(), strict=True):
        data, to_world, turn = mujoco.MjData(model), rotation_matrix(quat), np.cross(rate, centre)
        data.qpos[:], data.qvel[:] = (*pos, *quat), (*(vel - to_world @ turn), *rate)
        data.act[:], data.ctrl[:] = speed, throttle
        mujoco.mj_forward(model, data)
        linear, angular = data.qacc.copy().reshape(2, 3)
        force = (linear - model.opt.gravity) @ to_world
        force += np.cross(angular, centre) + np.cross(rate, turn)
        mujoco.mj_step(model, data)
        rows.append([*force, *angular, *(data.act - speed)])
    return np.array(rows)


def _same(what: str, found: np.ndarray, expected: np.ndarray) -> None:
    for name, both in zip(COMPARED, np.dsplit(np.array([found, expected]), (3, 6)), strict=True):
        if not (error := np.ptp(both, axis=0).max() / np.abs(both[1]).max()) <= TOLERANCE:
            raise QuadError(
                f"{what} would differ from this file in plain MuJoCo, by {error:.2%} in its "
                f"{name}: only gravity and the four rotors may act on the body"
            )
