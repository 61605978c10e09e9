"""Hold the craft as flown, and the nominal airframe, to what plain MuJoCo makes of a file."""

import copy
from typing import NamedTuple

import mujoco
import numpy as np

from quad_mj.common.errors import QuadError
from quad_mj.sim import dynamics, rotor
from quad_mj.sim.airframe.nominal import GRAVITY, Airframe
from quad_mj.sim.airframe.rigid_body import RigidBody
from quad_mj.sim.arrays import norm, to_body
from quad_mj.sim.flight_model import flight_model

DT = 0.001
PROBES = 8
TOLERANCE = 5e-4  # of the largest value; a saved MJCF keeps six digits


class Probes(NamedTuple):
    """States to compare in, one a row. `vel` is that of the centre of mass."""

    pos: np.ndarray
    quat: np.ndarray
    vel: np.ndarray
    rate: np.ndarray
    speed: np.ndarray
    throttle: np.ndarray


class Response(NamedTuple):
    specific_force: np.ndarray  # in body axes
    angular_acceleration: np.ndarray
    change_of_rotor_speed: np.ndarray


def compare(original: mujoco.MjModel, kept: mujoco.MjModel, airframe: Airframe) -> None:
    """`original` is the user's file, and `kept` the text that quad_mj keeps of it."""
    probes, plain = _probes(), _in_free_air(original)
    flown = flight_model(kept, DT, pinned=False, air=False, imu=False, delay=0)
    _same("the craft as flown", _simulated(flown, probes), _simulated(plain, probes))

    # The nominal airframe knows neither the advance ratio nor the side force of tilted rotors.
    plain.actuator_user[:, rotor.USER_VALUES.index("advance_slope")] = 0
    expected = _simulated(plain, probes)
    expected.specific_force[:, :2] = 0
    _same("the nominal airframe", _predicted(airframe, probes), expected)


def _probes() -> Probes:
    rng = np.random.default_rng(0)
    quat, (pos, vel, rate) = rng.normal(size=(PROBES, 4)), rng.normal(0, 3, (3, PROBES, 3))
    speed, throttle = rng.uniform(-0.2, 1.2, (2, PROBES, 4)).clip(0, 1)
    return Probes(pos, quat / norm(quat)[:, None], vel, rate, speed, throttle)


def _in_free_air(original: mujoco.MjModel) -> mujoco.MjModel:
    """Without what the task and the world decide: the time step, gravity, contacts and the air."""
    model = copy.copy(original)
    model.opt.timestep, model.opt.integrator = DT, mujoco.mjtIntegrator.mjINT_EULER
    model.opt.gravity, model.opt.wind = (0, 0, -GRAVITY), (0, 0, 0)
    model.opt.density = model.opt.viscosity = 0
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_CONTACT)
    return model


def _simulated(model: mujoco.MjModel, probes: Probes) -> Response:
    model.actuator_delay[:] = 0  # a single step would not see the throttle
    centre = RigidBody(model).centre
    rows = [_step(model, centre, Probes(*probe)) for probe in zip(*probes, strict=True)]
    return Response(*map(np.array, zip(*rows, strict=True)))


def _step(model: mujoco.MjModel, centre: np.ndarray, probe: Probes) -> Response:
    data, turn = mujoco.MjData(model), np.empty(3)
    mujoco.mju_rotVecQuat(turn, np.cross(probe.rate, centre), probe.quat)
    data.qpos[:], data.qvel[:] = (*probe.pos, *probe.quat), (*(probe.vel - turn), *probe.rate)
    data.act[:], data.ctrl[:] = probe.speed, probe.throttle
    mujoco.mj_forward(model, data)
    linear, angular = data.qacc.copy().reshape(2, 3)
    force = to_body(probe.quat[None], (linear - model.opt.gravity)[None])[0]
    force += np.cross(angular, centre) + np.cross(probe.rate, np.cross(probe.rate, centre))
    mujoco.mj_step(model, data)
    return Response(force, angular, data.act - probe.speed)


def _predicted(airframe: Airframe, probes: Probes) -> Response:
    change = dynamics.next_speed(airframe, probes.speed, probes.throttle, DT) - probes.speed
    linear = dynamics.linear_acceleration(airframe, probes.quat, probes.speed)
    angular = (
        dynamics.rotor_angular_acceleration(airframe, probes.speed)
        + dynamics.rotor_reaction(airframe, change / DT)
        + dynamics.gyroscopic_acceleration(airframe, probes.rate, probes.speed)
    )
    return Response(to_body(probes.quat, linear + np.array([0, 0, GRAVITY])), angular, change)


def _same(what: str, found: Response, expected: Response) -> None:
    for name, ours, theirs in zip(Response._fields, found, expected, strict=True):
        if not (error := np.abs(ours - theirs).max() / np.abs(theirs).max()) <= TOLERANCE:
            raise QuadError(
                f"{what} would differ from this file in plain MuJoCo, by {error:.2%} in its "
                f"{name.replace('_', ' ')}: only gravity and the four rotors may act on the body"
            )
