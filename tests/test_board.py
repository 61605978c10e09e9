"""The C file that runs an exported controller in Betaflight's loop."""

import ctypes
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import make_conditions, simulator
from exported import FAST_MATH, STRICT, built, flown, wandering
from tunes import props_in_sheet

import quad_mj
from quad_mj.commands.main import main
from quad_mj.control.betaflight.controller import Betaflight
from quad_mj.control.betaflight.tune import DEFAULT_GAINS
from quad_mj.export import c, program
from quad_mj.export.layouts import Frame
from quad_mj.export.preflight import realistic
from quad_mj.runs.run import Run
from quad_mj.sim.airframe import mjcf, sheet
from quad_mj.sim.conditions import World
from quad_mj.tasks.fleet import fly as recorded
from quad_mj.tasks.rate import pilot
from quad_mj.tasks.rate.fleet import RateFleet

FLOWN = "rate/flight"
ZERO, IDLE, FULL = 48, 158, 2047  # DShot
OFF, ON, QUAD_X = 2, 3, 3
HARNESS = """
#include "quad_betaflight.h"
int size(void) { return sizeof(quad_betaflight_t); }
void step(int count, quad_betaflight_t *state, const float *given, float *motor, bool *alone) {
    for (int n = 0; n < count; ++n, given += 15) {
        const quad_betaflight_input_t input = {
            .is_armed = given[0], .is_selected = given[1], .loop_hz = given[2],
            .lowest = given[3], .highest = given[4], .throttle = given[5],
            .gyro = {given[6], given[7], given[8]}, .setpoint = {given[9], given[10], given[11]},
            .yaw_motors_reversed = (int)given[12], .feature_3d = (int)given[13],
            .mixer = (int)given[14]};
        alone[n] = quad_betaflight_step(state + n, &input, motor + 4 * n);
    }
}
"""


def compiled(folder, *flags):
    (folder / "harness.c").write_text(HARNESS)
    names, library = ["harness", "quad_betaflight", "quad_controller"], f"board{len(flags)}.so"
    sources, objects = ([f"{name}.{kind}" for name in names] for kind in "co")
    subprocess.run(["cc", *STRICT, *flags, "-fPIC", "-c", *sources], cwd=folder, check=True)
    subprocess.run(["cc", "-shared", *objects, "-lm", "-o", library], cwd=folder, check=True)
    return ctypes.CDLL(folder / library)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("board")
    words = ["--format", "c", "--layout", "betaflight", "--out", str(folder)]
    assert main(["export", FLOWN, *words]) == 0
    return folder


@pytest.fixture(scope="module")
def library(folder):
    return compiled(folder, *FAST_MATH)  # as Betaflight is built


class Board:
    """The compiled file in Betaflight's loop, with the switches that a pilot has."""

    task, inputs, preview_s = "rate", ("gyro", "setpoint", "collective"), ()

    def __init__(self, library, loop_hz=1000, lowest=IDLE, highest=FULL):
        self.library, self.loop_hz, self.dt = library, loop_hz, 1 / loop_hz
        self.lowest, self.highest, self.is_armed, self.is_selected = lowest, highest, True, True
        self.yaw_motors_reversed, self.feature_3d, self.mixer = ON, OFF, QUAD_X
        self.firmware = Run.find("rate/betaflight").controller()
        self.airframe = self.firmware.airframe

    def reset(self, count):
        self.memory = np.zeros(count * self.library.size(), np.uint8)
        self.is_alone, self.loops = np.zeros(count, bool), 0
        self.firmware.reset(count)

    def step(self, gyro_deg_s, setpoint_deg_s, throttle, motor):
        given, motor = (
            np.empty((len(motor), 15), np.float32),
            np.array(motor, np.float32, order="C"),
        )
        given[:, :5] = self.is_armed, self.is_selected, self.loop_hz, self.lowest, self.highest
        given[:, 5], given[:, 6:9], given[:, 9:12] = throttle, gyro_deg_s, setpoint_deg_s
        given[:, 12:] = self.yaw_motors_reversed, self.feature_3d, self.mixer
        arrays = self.memory, given, motor, self.is_alone
        self.library.step(len(motor), *(ctypes.c_void_p(x.ctypes.data) for x in arrays))
        return motor

    def __call__(self, gyro, setpoint, collective):
        if self.loops % round(self.loop_hz / 1000) == 0:  # our copy of the firmware runs at 1 kHz
            self.firmware.state.i = self.firmware.state.i * ~self.is_alone[:, None]
            self.theirs = dshot(self.firmware(gyro=gyro, setpoint=setpoint, collective=collective))
        self.loops += 1
        throttle = (dshot(collective) - self.lowest) / (self.highest - self.lowest)
        throttle = np.minimum(throttle, 1)
        motor = self.step(np.degrees(gyro), np.degrees(setpoint), throttle, self.theirs)
        return (motor.astype(float) - ZERO) / (FULL - ZERO)


def dshot(command):
    return ZERO + (FULL - ZERO) * command


def held(board, loops, throttle=0.25, gyro=0.0, setpoint=0.0, motor=700):
    """(loops, 4) DShot values, for one craft whose inputs stay the same."""
    return np.array([board.step(gyro, setpoint, throttle, [[motor] * 4])[0] for _ in range(loops)])


def fresh(library, **options):
    (board := Board(library, **options)).reset(1)
    return board


def fly(sim, controller, seconds, sticks=lambda time: 0):
    """(ticks, crafts, 3) errors in deg/s, at hover throttle."""
    errors, collective = [], np.full(sim.count, sim.airframe.hover_throttle)
    for tick in range(round(seconds / sim.dt)):
        setpoint = sticks(tick * sim.dt) + np.zeros((sim.count, 3))
        errors.append(sim.rate + sim.crafts.gyro_bias - setpoint)
        sim.step(controller(gyro=sim.gyro, setpoint=setpoint, collective=collective))
    return np.degrees(errors)


def hovering(controller, conditions, count):
    controller.reset(count)
    return simulator(conditions, count, True, conditions.airframe.hover_speed, controller.dt)


def test_every_loop_rate_tracks_as_the_controller_does_at_1_khz(library):
    rng, conditions = np.random.default_rng(0), realistic(Run.find(FLOWN).conditions)
    size, pace = np.radians(rng.uniform(20, 200, (8, 3))), rng.uniform(3, 15, (8, 3))

    def mae(controller):
        sim = hovering(controller, conditions, 8)
        fly(sim, controller, 0.6)
        return abs(fly(sim, controller, 0.8, lambda time: size * np.sin(pace * time) ** 3)).mean()

    plain = mae(quad_mj.load_controller(FLOWN))
    for loop_hz in (1000, 2000, 4000, 8000):
        assert mae(board := Board(library, loop_hz)) == pytest.approx(plain, rel=0.05)
        assert board.is_alone.all()


@pytest.mark.parametrize("loop_hz", [1000, 8000])
def test_it_gives_the_controllers_own_throttles_from_betaflights_units(library, folder, loop_hz):
    controller, board, loops = built(folder, "c"), fresh(library, loop_hz=loop_hz), loop_hz // 1000
    samples = wandering(quad_mj.load_controller(FLOWN), 600, 1)
    found = np.array([[board(**sample) for _ in range(loops)] for sample in samples])
    assert abs(found[550:] - flown(controller, samples)[550:, None]).max() < 1e-4


def test_switching_in_flight_gives_no_jolt_though_the_craft_is_out_of_balance(library):
    conditions = replace(realistic(Run.find(FLOWN).conditions), world=World(cog_m=0.01, rotor=0.04))
    sim = hovering(board := Board(library, 2000), conditions, 8)
    peaks = []
    for board.is_selected in (False, True, False):
        peaks.append(abs(fly(sim, board, 1.2)).max())
        assert board.is_alone.all() == board.is_selected
    untrimmed, *switched = peaks  # the first is what an empty integrator costs
    assert untrimmed > 20 and max(switched) < untrimmed / 3


def test_betaflight_keeps_its_motors_unless_the_controller_may_fly(library):
    for change in ({"is_armed": False}, {"is_selected": False}, {"loop_hz": 3200}, {"loop_hz": 0}):
        vars(board := fresh(library)).update(change)
        assert (held(board, 600, gyro=100) == 700).all() and not board.is_alone
    assert (held(fresh(library), 600, gyro=100, motor=0) == 0).all()  # it has stopped them
    assert (held(fresh(library), 600, gyro=100)[-1] != 700).all()


@pytest.mark.parametrize(
    ("field", "wrong"),
    [("yaw_motors_reversed", (OFF, 0, 1)), ("feature_3d", (ON, 0, 1)), ("mixer", (0, 2, 23, 26))],
)
def test_it_never_takes_the_motors_of_another_craft_or_with_a_field_unset(library, field, wrong):
    for value in wrong:
        setattr(board := fresh(library), field, value)
        assert (held(board, 600, gyro=100) == 700).all() and not board.is_alone


def test_on_a_craft_with_the_other_spins_betaflight_flies_alone(library):
    Path("in.xml").write_text(sheet.build(props_in_sheet()))
    (board := Board(library)).yaw_motors_reversed = OFF
    conditions = make_conditions("in.xml")
    board.firmware = replace(board.firmware, airframe=conditions.airframe)

    def errors(controller):
        return fly(hovering(controller, conditions, 2), controller, 1.2, lambda time: time)

    assert errors(board) == pytest.approx(errors(board.firmware), abs=0.01)
    assert not board.is_alone.any()
    board.yaw_motors_reversed = ON  # a firmware that is set up wrongly cannot be told from ours
    assert abs(errors(board)).max() > 200


def test_an_export_takes_the_motors_only_with_its_own_airframes_spins(tmp_path):
    airframe = mjcf.describe(sheet.build(props_in_sheet()))
    controller, frame = Betaflight(airframe, DEFAULT_GAINS), Frame.of(airframe, "betaflight")
    adapter, _ = c.adapter(traced := program.trace(controller, frame), controller, frame)
    for name, text in (c.sources(traced, [], {}) | adapter).items():
        (tmp_path / name).write_text(text)
    library = compiled(tmp_path)
    for setting in (ON, OFF):
        (board := fresh(library)).yaw_motors_reversed = setting
        held(board, 600)
        assert board.is_alone == (setting == OFF)


@pytest.mark.parametrize("more_throttle", [0, 0.5])
def test_with_the_output_limited_it_tracks_as_well_as_betaflight(library, more_throttle):
    conditions = Run.find(FLOWN).conditions
    sticks = pilot.draw(np.random.default_rng(0), 16, conditions.airframe)
    sticks = replace(sticks, collective=np.minimum(sticks.collective + more_throttle, 0.8))

    def mae(controller):
        fleet = RateFleet.on(sticks, controller, conditions, 0)
        flight = recorded(fleet, controller, ("rate", "setpoint", "throttle"), 0.001)
        assert flight["throttle"].max() == pytest.approx(0.8)
        return abs(flight["rate"] + fleet.gyro_bias - flight["setpoint"])[600:].mean()

    board = Board(library, highest=dshot(0.8))
    board.firmware = replace(board.firmware, options={"motor_output_limit": 80})
    tuned = replace(board.firmware, gains=Run.find("rate/betaflight_tuned").controller().gains)
    assert mae(board) < 1.5 * min(mae(board.firmware), mae(tuned))


def test_disarming_stops_it_at_once_and_arming_starts_it_afresh(library):
    first = held(board := fresh(library), 700, throttle=0, setpoint=30)
    held(board, 700, throttle=0.5, setpoint=30)
    board.is_armed = False
    assert (held(board, 1) == 700).all() and not board.is_alone
    board.is_armed = True
    assert (held(board, 700, throttle=0, setpoint=30) == first).all()
    assert first[-100:].max() < dshot(0.35)


def test_switched_on_in_a_dive_it_knows_that_it_has_taken_off(library):
    def most(earlier_throttle):
        (board := fresh(library)).is_selected = False
        held(board, 10, earlier_throttle)
        board.is_selected = True
        return held(board, 600, throttle=0, gyro=20, setpoint=500)[-1].max()

    assert most(0) < dshot(0.35) and most(0.3) > dshot(0.5)


def test_the_switch_or_a_bad_sample_gives_the_motors_back_at_once(library):
    for is_selected, gyro in ((False, 0), (True, np.nan), (True, 1e6)):
        wild = held(board := fresh(library), 1000, gyro=20, setpoint=500)[-1]
        assert abs(wild - 700).max() > 400
        board.is_selected = is_selected
        after = held(board, 1100, gyro=gyro)
        assert abs(after - 700).max() <= 100 and (after[-1] == 700).all() and not board.is_alone


def test_it_stays_within_betaflights_motor_limits(library):
    board = fresh(library, lowest=300, highest=900)
    motors = held(board, 700, throttle=0.5, gyro=20, setpoint=[900, 0, 0])
    assert (motors.min(), motors.max()) == pytest.approx((300, 900))


def test_at_either_limit_the_motors_move_together_so_that_air_mode_holds(library):
    def motors(throttle, **limits):
        return held(fresh(library, **limits), 600, throttle, gyro=[10, 0, 0])[-1]

    assert np.ptp(high := motors(1, highest=1500)) > 50 and high.max() == pytest.approx(1500)
    assert np.diff(high) == pytest.approx(np.diff(motors((1500 - IDLE) / (FULL - IDLE))), abs=0.1)
    assert np.ptp(low := motors(0, lowest=600)) > 50 and low.min() == pytest.approx(600)
    assert np.diff(low) == pytest.approx(np.diff(motors((600 - IDLE) / (FULL - IDLE))), abs=0.1)
