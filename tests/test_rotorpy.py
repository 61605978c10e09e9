"""The outside check flies the crafts that its sheets describe, in our frames and rotor order."""

import importlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import quad_mj
from quad_mj.control.classical.indi import Indi
from quad_mj.sim import dynamics
from quad_mj.sim.airframe import mjcf
from quad_mj.sim.conditions import Conditions, World
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import HOVER, Mission

pytest.importorskip("rotorpy")
TUMBLING = Mission(HOVER, attitude=(2.0, -0.5, 1.0), rate=(1, -2, 3), velocity=(0, 0, 0.1))


@pytest.fixture
def check(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    return importlib.import_module("benchmarks.rotorpy.fleet")


def indi_for(text):
    airframe = mjcf.describe(text)
    return Indi(airframe, Indi.first_guess(airframe))


@pytest.mark.parametrize("craft", ["crazyflie", "crazyfliebrushless", "hummingbird"])
def test_without_its_air_rotorpy_agrees_with_mujoco_on_a_sheet(check, craft):
    text = check.mjcf_of(craft)
    theirs = check.RotorPyFleet(craft, [TUMBLING], indi_for(text))
    ours = TrackFleet.on([TUMBLING], indi_for(text), Conditions(text, check.EXACT_IMU, World()))
    theirs.vehicle.aero = False
    throttle = ours.rotor_speed * [1.1, 0.95, 1.0, 0.9]
    for _ in range(50):
        theirs.step(throttle), ours.step(throttle)
    assert np.abs(ours.rate - TUMBLING.rate).max() > 0.3
    assert theirs.accel[0, 2] == pytest.approx(ours.accel[0, 2], rel=0.02)
    for name in ("vel", "quat", "rate", "rotor_speed"):
        np.testing.assert_allclose(getattr(theirs, name), getattr(ours, name), 0.02, 0.05)


def test_a_rough_flight_is_seen_20_ms_late_and_obeys_10_ms_late(check):
    fast = Mission(HOVER, velocity=(5, 0, 0))
    controller = indi_for(check.mjcf_of("hummingbird"))
    fleet = check.RotorPyFleet("hummingbird", [fast] * 16, controller, rough=True)
    assert np.mean(fleet.inputs()["pos"][:, 0]) == pytest.approx(-0.1, abs=0.002)
    hover = fleet.rotor_speed.copy()
    for tick in range(6):
        fleet.step(np.ones((16, 4)))
        assert np.allclose(fleet.rotor_speed, hover) == (tick < 5)


@pytest.mark.parametrize("craft", ["crazyflie", "crazyfliebrushless", "hummingbird"])
def test_a_sheet_has_rotorpys_rotor_drag(check, craft):
    controller = indi_for(check.mjcf_of(craft))
    fleet = check.RotorPyFleet(craft, [Mission(HOVER, velocity=(0.1, 0, 0))], controller)
    ours = dynamics.rotor_drag(controller.airframe, fleet.rotor_speed, fleet.vel)
    assert ours[0, 0] == pytest.approx(fleet.accel[0, 0], rel=0.01)


@pytest.fixture
def beside(check):
    pytest.importorskip("foundation_policy"), pytest.importorskip("torchdiffeq")
    return importlib.import_module("benchmarks.rotorpy.beside_raptor")


def test_the_batched_simulator_gives_the_plain_ones_flights(check, beside):
    nudged = Mission(HOVER, 0, yaw=0, attitude=(0.6, -0.3, 0.2), velocity=(1, -1, 0.5))

    def flights():
        for craft, end_s in zip(check.CRAFTS, (0.3, 0.15, 0.3), strict=True):
            raptor = beside.Raptor()
            yield check.RotorPyFleet(craft, [replace(nudged, end_s=end_s)], raptor, True), raptor

    for batched, each in zip(beside.batched.distances([*flights()]), flights(), strict=True):
        each[0].vehicle.integrator_kwargs = {"rtol": 1e-7, "atol": 1e-9}
        plain = quad_mj.fly(*each, ["distance"])["distance"]
        assert plain.max() > 0.1
        np.testing.assert_allclose(batched, plain, atol=2e-4)


def test_raptor_acts_as_in_rotorpys_own_wrapper(check, beside):
    from rotorpy.controllers.raptor import RaptorFoundationPolicy

    ours = beside.Raptor()
    fleet = check.RotorPyFleet("hummingbird", [TUMBLING], ours)
    theirs, hover = RaptorFoundationPolicy(fleet.parameters), dict.fromkeys(("x", "x_dot"), 0)
    ours.reset(1)
    for _ in range(10):
        state = {name: values[0] for name, values in fleet.rotorpy_state().items()}
        throttle = ours(**fleet.inputs())
        wanted = theirs.update(0, state, hover)["cmd_motor_speeds"]
        np.testing.assert_allclose(fleet.commands(throttle)[0], wanted, atol=1e-6)
        fleet.step(throttle)


def test_a_lost_flight_never_raises_the_ratio(beside):
    def flown(*distances):
        distance = np.array(distances)
        return beside.Flown(np.array(["zigzag"] * 2), distance, distance > 1, 0)

    assert beside.ratio(flown(0.1, 0.3), flown(0.01, 0.01), "zigzag") == pytest.approx(20)
    assert beside.ratio(flown(0.1, 9.0), flown(0.01, 0.01), "zigzag") == pytest.approx(30)
    assert beside.ratio(flown(9.0, 9.0), flown(0.01, 1.1), "zigzag") == 0
