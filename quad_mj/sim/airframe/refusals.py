"""What an airframe's MJCF must have, and what it must not, each by name."""

from collections.abc import Iterator
from typing import Any

import mujoco
import numpy as np

from quad_mj.common.errors import QuadError
from quad_mj.sim import rotor
from quad_mj.sim.airframe.nominal import GRAVITY, Airframe
from quad_mj.sim.airframe.rigid_body import sensor_id
from quad_mj.sim.plugin import rotor_spec

# Beyond these a value is plainly in grams, millimetres or milliseconds.
MAX_MASS_KG, MAX_ARM_M, MAX_LAG_S, MAX_DELAY_S = 25.0, 2.0, 1.0, 0.1
SPEED_CURVES = (0.3, 2.0)
MAX_DRAG = 5.0  # in 1/s, at hover
MAX_SAG = 0.45  # from a half, more throttle would give less speed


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
    if airframe.thrust_to_weight > 50:
        raise QuadError(
            f"the thrust is {airframe.thrust_to_weight:.0f} times the weight: is it in grams?"
        )
    gyration = np.sqrt(np.linalg.eigvalsh(airframe.inertia) / airframe.mass)
    if gyration.max() > 3 * arm or gyration.min() < arm / 30:
        raise QuadError(
            f"the inertia is impossible for {airframe.mass:g} kg on {arm:.3g} m arms: "
            "it must be in kg m²"
        )


def check_real_effects(airframe: Airframe) -> None:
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
    for name, is_there in (*_rotor_extras(model), *_body_extras(model), *_sensor_extras(model)):
        if np.any(is_there):
            raise QuadError(f"quad_mj cannot honour {name}")


def _rotor_extras(model: mujoco.MjModel) -> Iterator[tuple[str, Any]]:
    yield (
        'a ctrlrange other than "0 1": put the thrust at full throttle in gear',
        model.actuator_ctrllimited & (model.actuator_ctrlrange != (0, 1)).any(axis=1),
    )
    for name in ("force", "act"):
        low, high = getattr(model, f"actuator_{name}range").T
        limited = getattr(model, f"actuator_{name}limited")
        yield f"a rotor's {name}range: remove it", limited & ((low > 0) | (high < 1))
    yield "a rotor's refsite: remove it", model.actuator_trnid[:, 1] >= 0
    yield "rotors that differ in delay: give all four the same", np.ptp(model.actuator_delay)
    yield (
        "a battery sag on separate plugin instances: give all four rotors the same instance",
        rotor_spec.user_values(model)["battery_sag"] * np.ptp(model.actuator_plugin),
    )


def _body_extras(model: mujoco.MjModel) -> Iterator[tuple[str, Any]]:
    yield "armature: remove it, and add to the body's inertia", model.dof_armature
    yield (
        "joint damping: remove it, and use world.drag",
        [*model.dof_damping, *model.dof_dampingpoly.ravel()],
    )
    yield "frictionloss: remove it", [*model.dof_frictionloss, *model.tendon_frictionloss]
    yield "joint stiffness: remove it", [*model.jnt_stiffness, *model.jnt_stiffnesspoly.ravel()]
    yield "actuatorfrcrange: remove it", model.jnt_actfrclimited
    yield "gravcomp: remove it", model.body_gravcomp
    yield "an <equality> constraint: remove it", model.eq_active0
    yield (
        "a <tendon> that pulls: remove it",
        [*model.tendon_limited, *model.tendon_stiffness, *model.tendon_damping],
    )
    yield (
        f"a gravity other than 0 0 -{GRAVITY}: remove it",
        np.abs(model.opt.gravity - (0, 0, -GRAVITY)) > 0.05,
    )
    yield "actuatorgroupdisable: remove it", model.opt.disableactuator >> model.actuator_group & 1
    for flag in ("gravity", "actuation"):
        bit = int(getattr(mujoco.mjtDisableBit, f"mjDSBL_{flag.upper()}"))
        yield f'the flag {flag}="disable": remove it', model.opt.disableflags & bit


def _sensor_extras(model: mujoco.MjModel) -> Iterator[tuple[str, Any]]:
    for kind in ("gyro", "accelerometer"):
        sensor = sensor_id(model, kind)
        body = model.site_bodyid[model.sensor_objid[sensor]]
        yield f"a <{kind}> that is not on the craft", model.body_weldid[body] != model.jnt_bodyid
        yield f"the {kind}'s cutoff: remove it", model.sensor_cutoff[sensor]
        yield f"the {kind}'s delay: put it on the rotors", model.sensor_delay[sensor]
        yield f"the {kind}'s interval: remove it", model.sensor_interval[sensor]
