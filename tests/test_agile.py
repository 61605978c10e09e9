"""Loops and throws, and paths that a craft cannot fly."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import quiet_conditions
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import quad_mj
from quad_mj.runs.run import Run
from quad_mj.sim.arrays import body_z, norm, to_world
from quad_mj.tasks.track import families, rewards
from quad_mj.tasks.track.feasibility import excesses
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.trajectories import FAMILIES, NAMED, along
from quad_mj.viewer.stage import _upright_loop

FIVE_INCH, CRUISER = quiet_conditions("five_inch"), quiet_conditions("cruiser")
IDLE = SimpleNamespace(dt=0.01, inputs=("pos",), preview_s=())


def started(missions, conditions=FIVE_INCH):
    return TrackFleet.on(missions, IDLE, conditions, max_tilt_deg=180)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 2**32))
def test_a_loop_starts_at_rest_and_ends_as_a_vertical_circle_at_its_load(seed):
    loop = families.loop(np.random.default_rng(seed))
    assert abs(loop(np.array([0, 0.02]))).max() < 1e-5
    points = loop(np.arange(5.6, 12, 0.002))
    assert norm(np.diff(points, 2, axis=0)) / 0.002**2 == pytest.approx(abs(loop.load) * 9.81, 1e-3)
    _, radius, azimuth = _upright_loop(points)
    assert np.ptp(points[:, 2]) / 2 == pytest.approx(loop.radius, 1e-3)
    assert radius == pytest.approx(loop.radius, 0.01)
    assert np.cos(np.radians(azimuth) - loop.heading) == pytest.approx(0, abs=1e-3)


def test_a_loop_slows_for_a_weaker_craft():
    weaker = replace(FIVE_INCH.airframe, mass=FIVE_INCH.airframe.mass * 1.3)
    flight = replace(along(families.Loop(load=3)), start_s=6)
    fleet = started([flight, replace(flight, airframe=weaker)])
    assert norm(fleet.ref_acc) / 9.81 == pytest.approx([3, 0.8 * 5.56 / 1.3 - 1.4], 0.01)


def test_a_start_within_a_loop_points_and_turns_as_the_path_needs():
    flights = [replace(along(families.Loop()), start_s=s) for s in np.arange(4, 6, 0.1)]
    fleet, later = (
        started(flights),
        started([replace(x, start_s=x.start_s + 1e-3) for x in flights]),
    )
    axis = body_z(fleet.quat)
    assert axis[:, 2].min() < -0.9
    turning = np.cross(to_world(fleet.quat, fleet.rate), axis)
    assert turning == pytest.approx((body_z(later.quat) - axis) / 1e-3, abs=0.2)


def test_throws_start_evenly_over_all_attitudes():
    fleet = started(NAMED["throw"].flights(1500))
    for axis in np.eye(3):  # on a sphere, each coordinate is even from -1 to 1
        quartiles = np.quantile(to_world(fleet.quat, axis), [0.25, 0.5, 0.75], axis=0)
        assert abs(quartiles.T - (-0.5, 0, 0.5)).max() < 0.09
    assert abs(fleet.vel).max() == pytest.approx(1.5, 0.01) and not fleet.crashed.any()


class Falling:
    task, dt, inputs = "track", 0.01, ("pos",)

    def reset(self, count):
        pass

    def __call__(self, pos):
        return np.zeros((len(pos), 4))


def test_a_craft_that_falls_loses_every_throw():
    found = quad_mj.evaluate(Falling(), task="track", trajectory="throw", threads=1).metrics
    assert found["crashes"] == 64 and found["arrival_s"] is None


def step_at(turn, ref_acc, max_tilt_deg):
    step = rewards.TrackStep.__new__(rewards.TrackStep)
    step.quat, step.ref_acc = turn.as_quat(scalar_first=True)[None], np.array([ref_acc], float)
    step.ref_yaw, step.max_tilt = np.zeros(1), np.radians([max_tilt_deg])
    return step


def test_upside_down_costs_nothing_only_where_the_path_needs_it():
    inverted, over_the_top = Rotation.from_euler("y", 179, degrees=True), (0, 0, -20)
    top = step_at(inverted, over_the_top, 180)
    assert rewards.tilt(top) == 0 and rewards.yaw(top) == 0
    for step in (step_at(inverted, (0, 0, 0), 180), step_at(inverted, over_the_top, 90)):
        assert rewards.tilt(step) == pytest.approx(-1.5, 1e-3)
    level = step_at(Rotation.from_euler("z", 0.3), (0, 0, 0), 180)
    assert level.yaw_error == pytest.approx(-0.3)


@pytest.mark.parametrize("name", FAMILIES)
def test_corners_and_stops_are_not_called_unflyable(name):
    assert not any(excesses(x, CRUISER.airframe, 90) for x in FAMILIES[name].flights())


def test_every_loop_suits_the_five_inch_and_none_the_cruiser():
    for flight in NAMED["loop"].flights():
        assert not excesses(replace(flight, mass_factor=1.2), FIVE_INCH.airframe, 180)
        assert "of thrust, and the craft has 2.6" in excesses(flight, CRUISER.airframe, 180)[0]


def test_a_users_path_is_named_for_what_it_lacks(tmp_path):
    def shaking(t):
        return np.outer(0.01 * np.sin(20 * t), [1, 0, 0])

    (named,) = excesses(along(shaking), CRUISER.airframe, 90)
    assert "rad/s² of roll or pitch" in named
    times, file = np.arange(0, 8, 0.01), tmp_path / "mine.csv"
    rows = np.column_stack([times, families.Loop()(times)])
    np.savetxt(file, rows, delimiter=",", header="t,x,y,z", comments="")
    notes = " ".join(quad_mj.evaluate("track/bptt", trajectory=str(file)).notes)
    assert "3.2 g of thrust" in notes and "max_tilt_deg is 90" in notes
    allowed = quad_mj.evaluate("track/bptt", trajectory=str(file), max_tilt_deg=180)
    assert "tilt" not in " ".join(allowed.notes)


def test_the_lateness_of_each_craft_is_found_in_flight():
    controller = Run.find("track/agile_robust").controller()
    flights = [replace(x, end_s=4) for x in NAMED["loop"].flights()]
    fleet = TrackFleet.on(flights, controller, Run.find("track/agile_robust").conditions, 9, 180)
    quad_mj.fly(fleet, controller, ["distance"])
    found = controller.architecture.path.lateness.seconds
    assert np.ptp(fleet.craft.lateness) > 0.015
    assert found == pytest.approx(fleet.craft.lateness, abs=0.0025)
