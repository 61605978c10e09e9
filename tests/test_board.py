"""What goes onto a flight controller: the Betaflight file, the preflight, and gains to paste."""

import ctypes
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from xml.sax.saxutils import quoteattr

import numpy as np
import pytest
from conftest import simulator
from exported import FAST_MATH, STRICT, built, flown, wandering
from hypothesis import given
from hypothesis import strategies as st

import quad_mj
from quad_mj.commands.main import main
from quad_mj.control import betaflight_versions, storage
from quad_mj.control.betaflight import Betaflight
from quad_mj.control.betaflight_tune import DEFAULT_GAINS, GAIN_NAMES, gains_of
from quad_mj.errors import QuadError
from quad_mj.export import preflight
from quad_mj.export.real_effects import realistic
from quad_mj.runs import Run
from quad_mj.sim.conditions import World

FLOWN = "rate/flight"
ZERO, IDLE, FULL = 48, 158, 2047  # DShot
HARNESS = """
#include "quad_betaflight.h"
int size(void) { return sizeof(quad_betaflight_t); }
void step(int count, quad_betaflight_t *state, const float *given, float *motor, bool *alone) {
    for (int n = 0; n < count; ++n, given += 12) {
        const quad_betaflight_input_t input = {
            .is_armed = given[0], .is_selected = given[1], .loop_hz = given[2],
            .lowest = given[3], .highest = given[4], .throttle = given[5],
            .gyro = {given[6], given[7], given[8]}, .setpoint = {given[9], given[10], given[11]}};
        alone[n] = quad_betaflight_step(state + n, &input, motor + 4 * n);
    }
}
"""


def for_betaflight(name, folder):
    words = ["--format", "c", "--layout", "betaflight", "--out", str(folder)]
    assert main(["export", name, *words]) == 0
    return folder


def compiled(folder, *flags):
    (folder / "harness.c").write_text(HARNESS)
    names, library = ["harness", "quad_betaflight", "quad_controller"], f"board{len(flags)}.so"
    sources, objects = ([f"{name}.{kind}" for name in names] for kind in "co")
    subprocess.run(["cc", *STRICT, *flags, "-fPIC", "-c", *sources], cwd=folder, check=True)
    subprocess.run(["cc", "-shared", *objects, "-lm", "-o", library], cwd=folder, check=True)
    return ctypes.CDLL(folder / library)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return for_betaflight(FLOWN, tmp_path_factory.mktemp("board"))


@pytest.fixture(scope="module")
def library(folder):
    return compiled(folder, *FAST_MATH)  # as Betaflight is built


class Board:
    """The compiled file in Betaflight's loop, with the switches that a pilot has."""

    task, inputs, preview_s = "rate", ("gyro", "setpoint", "collective"), ()

    def __init__(self, library, loop_hz=1000, lowest=IDLE, highest=FULL):
        self.library, self.loop_hz, self.dt = library, loop_hz, 1 / loop_hz
        self.lowest, self.highest, self.is_armed, self.is_selected = lowest, highest, True, True
        self.firmware = Run.find("rate/betaflight").controller()
        self.airframe = self.firmware.airframe

    def reset(self, count):
        self.memory = np.zeros(count * self.library.size(), np.uint8)
        self.is_alone, self.loops = np.zeros(count, bool), 0
        self.firmware.reset(count)

    def step(self, gyro_deg_s, setpoint_deg_s, throttle, motor):
        given, motor = (
            np.empty((len(motor), 12), np.float32),
            np.array(motor, np.float32, order="C"),
        )
        given[:, :5] = self.is_armed, self.is_selected, self.loop_hz, self.lowest, self.highest
        given[:, 5], given[:, 6:9], given[:, 9:] = throttle, gyro_deg_s, setpoint_deg_s
        arrays = self.memory, given, motor, self.is_alone
        self.library.step(len(motor), *(ctypes.c_void_p(x.ctypes.data) for x in arrays))
        return motor

    def __call__(self, gyro, setpoint, collective):
        if self.loops % round(self.loop_hz / 1000) == 0:  # our copy of the firmware runs at 1 kHz
            self.firmware.state.i = self.firmware.state.i * ~self.is_alone[:, None]
            self.theirs = dshot(self.firmware(gyro=gyro, setpoint=setpoint, collective=collective))
        self.loops += 1
        throttle = (dshot(collective) - self.lowest) / (self.highest - self.lowest)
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
        errors.append(sim.rate + sim.imu.bias - setpoint)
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
    assert (motors.min(), motors.max()) == (300, 900)


@pytest.fixture
def benchmarks(monkeypatch):
    if not shutil.which("arm-none-eabi-gcc"):
        pytest.skip("needs gcc-arm-none-eabi")
    monkeypatch.syspath_prepend(Path(__file__).parents[1])


def test_the_emulator_counts_a_known_loop(benchmarks):
    from benchmarks.cortex_m4 import CortexM4

    code = "movs r0, #100; 1: subs r0, #1; it eq; addeq.w r1, r1, #1; bne 1b; bx lr"
    Path("loop.c").write_text(f'__attribute__((naked)) void loop(void) {{ __asm__("{code}"); }}')
    assert CortexM4(Path(), "loop", "loop.c").call() == 1 + 4 * 100 + 1


def test_a_step_fits_a_cortex_m4_and_gives_the_same_throttles_there(benchmarks, folder):
    from benchmarks import firmware
    from benchmarks.cortex_m4 import CortexM4

    whole = CortexM4(folder, "quad_betaflight_step", "quad_betaflight.c", "quad_controller.c")
    assert whole.flash_bytes <= 16 * 1024
    cpu, size = (
        CortexM4(folder, "quad_controller_step", "quad_controller.c"),
        built(folder, "c").size,
    )
    assert max(firmware.instructions(cpu, 4 * size)) <= 10_000
    memory, throttle = np.zeros(size, np.float32), np.zeros(4, np.float32)
    samples = wandering(controller := quad_mj.load_controller(FLOWN), 30, 1)
    for sample, expected in zip(samples, flown(controller, samples), strict=True):
        rates = (np.float32(sample[name][0]) for name in ("gyro", "setpoint"))
        cpu.call(memory, *rates, sample["collective"][0], throttle)
        assert throttle == pytest.approx(expected[0], abs=1e-5)


class Faulty:
    """Betaflight's controller, with a fault between its inputs and its throttles."""

    def __init__(self, fault):
        self.fault, self.inner = fault, Run.find("rate/betaflight").controller()
        self.dt, self.inputs, self.signs = 0.001, self.inner.inputs, self.inner.airframe.mixer_signs

    def reset(self, count):
        self.inner.reset(count)
        self.angle, self.widest, self.ticks = np.zeros((count, 3)), np.zeros((count, 1)), 0

    def __call__(self, gyro, setpoint, collective):
        self.gyro, self.setpoint, self.collective = gyro, setpoint, collective[:, None]
        self.angle, self.ticks = self.angle + self.dt * (setpoint - gyro), self.ticks + 1
        self.widest = np.maximum(self.widest, abs(gyro).max(axis=1, keepdims=True))
        return self.fault(self)

    def usual(self, gain=1, offset=0):
        gyro, setpoint = gain * self.gyro + offset, gain * self.setpoint
        return self.inner(gyro=gyro, setpoint=setpoint, collective=self.collective[:, 0])


FAULTS = {
    "on the ground it winds up": lambda x: x.usual() + x.angle @ x.signs.T,
    "on the ground it does not idle": lambda x: np.maximum(x.usual(), 0.3),
    "at hover it oscillates": lambda x: x.usual(gain=1 + 7 * (x.collective > 0)),
    "at hover its motors oscillate": lambda x: x.usual() + 0.02 * (-1) ** x.ticks,
    "at full throttle it oscillates": lambda x: x.usual(gain=1 + 3 * (x.collective > 0.9)),
    "at full throttle it winds up": lambda x: x.usual(offset=0.5 * (x.collective > 0.9)),
    "at zero throttle it does not follow": lambda x: x.usual() * (x.collective > 0),
    "after a bad sample at hover it winds up": lambda x: x.usual(offset=x.widest > 30),
    "its throttles are not all finite": lambda x: x.usual() + 0 * np.sqrt(30 - x.widest),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_each_check_of_the_preflight_can_fail(cause):
    with pytest.raises(QuadError, match=f"nothing is written: {cause}"):
        preflight.check(Faulty(FAULTS[cause]), Run.find("rate/betaflight").conditions)


def test_the_same_controller_without_a_fault_passes_and_is_left_as_it_was():
    preflight.check(sound := Faulty(Faulty.usual), Run.find("rate/betaflight").conditions)
    assert not hasattr(sound, "ticks")


def test_an_ideal_airframe_gets_typical_effects_and_a_real_one_keeps_its_own():
    ideal, real = (Run.find(f"rate/{name}").conditions for name in ("pid", "betaflight"))
    typical = realistic(ideal).airframe
    assert (typical.delay, typical.speed_curve, typical.battery_sag) == (0.005, 0.8, 0.2)
    assert typical.lag_ratio == pytest.approx([1.6] * 4) and typical.rotor_inertia.all()
    assert np.degrees(typical.gyro_noise) == pytest.approx(1)
    assert typical.wrench == pytest.approx(ideal.airframe.wrench)
    assert realistic(real).airframe.to_dict() == real.airframe.to_dict() | {"rough_air": [0] * 3}


@pytest.mark.parametrize(
    ("name", "kind", "layout", "cause"),
    [
        ("pid_tuned", "c", "betaflight", "oscillates.* typical delay"),
        ("pid_tuned", "onnx", "px4", "oscillates.* typical delay"),
        ("ppo_penalty", "c", "px4", "takes no throttle"),
    ],
)
def test_a_layout_refuses_the_racers_controllers(refused, name, kind, layout, cause):
    error = refused("export", f"rate/{name}", "--format", kind, "--layout", layout, "--out", "out")
    assert re.search(cause, error) and not list(Path().iterdir())


TUNED = dict(p_roll=41, d_roll=45, d_max_roll=52, d_pitch=48, d_max_pitch=48, i_yaw=210)
LOGGED = {"rollPID": "67,144,49", "pitchPID": "70,151,57", "yawPID": "67,144,0"}
PASTE = ["export", "run", "--format", "betaflight-cli", "--out", "out"]


def run_with(header, source="rate/betaflight", file="controller.json", **gains):
    """A run folder whose airframe was fitted to a log with this header."""
    shutil.copytree(Run.find(source).path, "run")
    run, usual = Run(Path("run")), Run.find("rate/betaflight").controller()
    values = dict(zip(GAIN_NAMES, DEFAULT_GAINS, strict=True)) | TUNED | gains
    storage.save(Betaflight(usual.airframe, list(values.values())), run.path / file)
    data = quoteattr("\n".join(f"{key}:{value}" for key, value in header.items()))
    text = f'<custom><text name="betaflight_header" data={data}/></custom>' * bool(header)
    mjcf = Run.find("rate/betaflight").mjcf.replace("</mujoco>", f"{text}</mujoco>")
    Path("run/airframe.xml").write_text(mjcf, "utf-8")


def pasted(cli):
    """The text, the new values and the old ones."""
    printed, text = cli(*PASTE), Path("out/betaflight_cli.txt").read_text()
    assert text in printed and text.isascii() and text.endswith("\nsave\n")
    assert all(re.fullmatch(r"|# .*|set \w+ = \w+|save", line) for line in text.splitlines())
    new, old = (re.findall(x, text, re.M) for x in (r"^set (\w+) = (\d+)$", r"^# (\w+) was (\d+)$"))
    return text, *({name: int(value) for name, value in found} for found in (new, old))


@pytest.mark.parametrize(
    ("revision", "second_d", "new", "old", "lacks"),
    [
        (
            "2025.12.1",
            {"d_max": "55,60,0"},
            dict(d_roll=45, d_max_roll=52, d_max_pitch=0, i_yaw=210, feedforward_boost=15),
            dict(d_roll=49, d_max_roll=55),
            "d_min|ff_boost|Lowered",
        ),
        (
            "4.5.1",
            {"d_min": "40,45,0"},
            dict(d_roll=52, d_min_roll=45, d_pitch=48, d_min_pitch=0, feedforward_jitter_factor=7),
            dict(d_roll=49, d_min_roll=40),
            "d_max|ff_boost|Lowered",
        ),
        (
            "4.2.8",
            {"d_min": "40,45,0", "ff_boost": "20"},
            dict(d_roll=52, d_min_roll=45, i_yaw=200, ff_boost=15),
            dict(d_min_pitch=45, ff_boost=20),
            "d_max|feedforward_|simplified",
        ),
    ],
)
def test_gains_to_paste_have_the_names_and_ranges_of_the_logs_firmware(
    cli, revision, second_d, new, old, lacks
):
    run_with({"Firmware revision": f"Betaflight {revision} (77d01) STM32F405"} | LOGGED | second_d)
    text, found_new, found_old = pasted(cli)
    assert found_new.items() >= (new | {"p_roll": 41}).items()
    assert found_old.items() >= (old | {"p_roll": 67}).items()
    assert found_new.keys() == found_old.keys() and not re.search(lacks, text)
    assert ("takes: i_yaw" in text) == (revision == "4.2.8")


@given(st.lists(st.integers(1, 100), min_size=17, max_size=17), st.booleans())
def test_a_log_of_the_pasted_gains_reads_back_as_the_same_gains(values, is_new):
    gains, second_d = np.array(values, float), "d_max" if is_new else "d_min"
    typed = betaflight_versions.settings(gains, (2025, 12) if is_new else (4, 5))
    axes, header = ("roll", "pitch", "yaw"), {key: str(x) for key, x in typed.items()}
    header |= {f"{axis}PID": ",".join(header[f"{term}_{axis}"] for term in "pid") for axis in axes}
    for key, term in ((second_d, second_d), ("ff_weight", "f")):
        header[key] = ",".join(header[f"{term}_{axis}"] for axis in axes)
    gains[3:15:5] = np.maximum(gains[2:15:5], gains[3:15:5])  # a lower d_max means none
    assert list(gains_of(header)) == list(gains)


def test_a_learned_run_gives_the_gains_that_it_was_compared_with(cli):
    run_with({}, source="rate/ppo_penalty", file="betaflight_tuned.json")
    text, new, old = pasted(cli)
    assert (new["p_roll"], old["p_roll"], new["d_max_roll"]) == (41, 45, 52)
    assert "No log names the firmware" in text and "d_roll 52, d_min_roll 45" in text


@pytest.mark.parametrize("name", ["rate/flight", "rate/betaflight_tuned"])
def test_the_shipped_tuned_gains_can_be_pasted(cli, name):
    shutil.copytree(Run.find(name).path, "run")
    tuned = Run.find("rate/betaflight_tuned").controller()
    assert pasted(cli)[1]["p_pitch"] == tuned.gains[GAIN_NAMES.index("p_pitch")]


def test_no_text_from_a_log_reaches_the_command_line(cli):
    evil = {"Firmware revision": "Betaflight 4.5.1 EVIL\rdefaults", "rollPID": "67,144,49;EVIL"}
    run_with(LOGGED | evil)
    assert not re.search("EVIL|defaults", pasted(cli)[0])


def test_gains_that_cannot_be_pasted_are_refused(refused):
    assert "agent=betaflight_tuned" in refused("export", "rate/pid", *PASTE[2:])
    for cause, header, gains in [
        ("'INAV 7.1.0', and not Betaflight", {"Firmware revision": "INAV 7.1.0"}, {}),
        ("not Betaflight 4.0 or later", {"Firmware revision": "Betaflight 3.5.7"}, {}),
        ("changes filters", {"dterm_lpf2_static_hz": "90"}, {}),
        ("preflight.* oscillates", {}, {"p_roll": 250, "d_roll": 0, "d_max_roll": 0}),
    ]:
        run_with(header, **gains)
        assert re.search(cause, refused(*PASTE))
        shutil.rmtree("run")
    assert not Path("out").exists()
