"""The export for the Crazyflie's firmware: what it makes of the firmware's structs, and a flight."""

import re
import subprocess
from dataclasses import replace
from pathlib import Path

import crazyflie
import numpy as np
import pytest
from conftest import make_conditions
from crazyflie import ABS, FAULT, FIRMWARE_PID, OURS, STOPPED, VELOCITY, Firmware, Flown
from exported import built, flown, wandering
from scipy.interpolate import BPoly
from scipy.spatial.transform import Rotation

import quad_mj
from quad_mj.commands.main import main
from quad_mj.common.files import ASSETS
from quad_mj.tasks.fleet import fly
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import Mission

NAME, WORDS = "track/generalist", ["--format", "c", "--layout", "crazyflie"]
CRAFT = ASSETS / "crazyflie_2_1/airframe.xml"
NO_TRIALS = "quad_mj.export.preflight.refuse", lambda faults: None
ESTIMATE = {"position_noise_m": 0.002, "velocity_noise_m_s": 0.02, "attitude_noise_deg": 0.3}
LEVEL_OUT = {"z": ABS, "roll": ABS, "pitch": ABS, "yaw": VELOCITY}  # when the link is lost
CRUISE = dict.fromkeys(("x", "y", "z", "yaw"), VELOCITY)
PLACE = np.array([0.3, -0.2, 1.0])
TURNED = Rotation.from_euler("xyz", [10, -20, 90], degrees=True).as_quat(scalar_first=True)
SENSED = {"pos": PLACE, "vel": (0.1, 0.2, -0.1), "quat": TURNED}
SENSED |= {"gyro": (0.3, -0.5, 0.2), "accel": (0.5, -1, 9)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("crazyflie")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(*NO_TRIALS)
        assert main(["export", NAME, *WORDS, "--out", str(folder)]) == 0
    return folder


@pytest.fixture(scope="module")
def library(folder):
    return crazyflie.compiled(folder)


@pytest.fixture
def firmware(library):
    firmware = Firmware(library)
    firmware.sense(**SENSED)
    return firmware


def python_after(references):
    """What the Python gives after a step on each of these references."""
    controller = quad_mj.load_controller(NAME, airframe=CRAFT)
    t = np.array(controller.preview_s)[:, None]
    for pos, vel, acc, jerk, yaw_deg in references:
        vel, acc, jerk = (np.broadcast_to(x, 3) for x in (vel, acc, jerk))
        given = SENSED | {"ref_pos": pos, "ref_vel": vel, "ref_acc": acc}
        given["ref_ahead"] = pos + vel * t + acc * t**2 / 2 + jerk * t**3 / 6
        given["ref_yaw"] = np.radians(yaw_deg)
        throttle = controller(**{name: [x] for name, x in given.items()})
    return pytest.approx(throttle[0], abs=2e-4)


NEAR, SPEED, PUSH, JERK = (
    np.add(PLACE, (0.02, 0.03, -0.01)),
    (0.2, 0.1, 0),
    (0.5, -1, 0.2),
    (1, 2, -1),
)
YAW_100 = Rotation.from_euler("z", 100, degrees=True).as_quat()
SETPOINTS = {  # what the firmware gives, and the reference at step k
    "high-level": (
        dict.fromkeys(("x", "y", "z", "yaw"), ABS),
        {"pos": NEAR, "vel": SPEED, "acc": PUSH, "jerk": JERK, "attitude": (0, 0, 100)},
        lambda k: (NEAR, SPEED, PUSH, JERK, 100),
    ),
    "full state": (
        dict.fromkeys(("x", "y", "z", "quat"), ABS),
        {"pos": NEAR, "vel": SPEED, "acc": PUSH, "xyzw": -YAW_100},
        lambda k: (NEAR, SPEED, PUSH, 0, 100),
    ),
    "far position": (
        dict.fromkeys(("x", "y", "z", "yaw"), ABS),
        {"pos": np.add(PLACE, (40, -9, 0.1)), "attitude": (0, 0, 100 - 720)},
        lambda k: (np.add(PLACE, (0.5, -0.5, 0.1)), 0, 0, 0, 100),
    ),
    "velocity": (
        CRUISE,
        {"vel": (0.5, 0.2, -0.3), "rate": (0, 0, 100)},
        lambda k: (PLACE + np.multiply(k, (0.005, 0.002, -0.003)), (0.5, 0.2, -0.3), 0, 0, 90 + k),
    ),
    "hover": (
        CRUISE | {"z": ABS},
        {"pos": (0, 0, 1.05), "vel": (0.5, 0.2, 0), "velocity_body": True},
        lambda k: (np.add(PLACE, (-0.002 * k, 0.005 * k, 0.05)), (-0.2, 0.5, 0), 0, 0, 90),
    ),
}


@pytest.mark.parametrize("kind", SETPOINTS)
def test_each_kind_of_setpoint_gives_pythons_throttles_at_100_hz(firmware, kind):
    modes, fields, reference = SETPOINTS[kind]
    firmware.run(9)
    firmware.command(modes, **fields)
    first = firmware.run(1)
    assert first == python_after([reference(1)]) and (firmware.run(9) == first).all()
    assert firmware.run(21) == python_after(map(reference, range(1, 5)))


@pytest.mark.parametrize("stop", ["supervisor", "null setpoint", "manual, at zero thrust"])
def test_a_stop_acts_at_once_and_leaves_nothing_wound_up(firmware, stop):
    firmware.go_to(NEAR)
    fresh = firmware.run(1)
    assert abs(firmware.run(2002) - fresh).max() > 0.01  # as if it were held down
    if stop == "supervisor":
        firmware.may_run[...] = False
    else:
        firmware.command({} if stop == "null setpoint" else {"roll": ABS, "yaw": VELOCITY})
    assert not firmware.run(1).any() and not firmware.run(500).any() and firmware.pilot == STOPPED
    firmware.may_run[...] = True
    firmware.go_to(NEAR)
    assert fresh.all() and (firmware.run(1) == fresh).all() and firmware.pilot == OURS


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("modes", [SETPOINTS["high-level"][0], CRUISE, LEVEL_OUT])
def test_any_number_that_is_not_finite_stops_it_until_the_next_stop(firmware, modes, bad):
    records = firmware.sensors, firmware.state, firmware.setpoint
    fields = [record[name] for record in records for name in record.dtype.names]
    fields = [x["value"] if "value" in (x.dtype.names or ()) else x for x in fields]
    entries = [(x, k) for x in fields if x.dtype == np.float32 for k in np.ndindex(x.shape)]
    assert len(entries) == 6 + 13 + 23
    for field, k in entries:
        firmware.command(modes, pos=NEAR)
        assert firmware.run(13).all()
        field[k], good = bad, field[k]
        assert not firmware.run(1).any()
        field[k] = good
        assert not firmware.run(200).any() and firmware.pilot == FAULT
        firmware.command()
        firmware.run(1)


def test_a_sample_far_beyond_flight_is_a_fault_too(firmware):
    firmware.go_to(NEAR)
    firmware.sense(vel=1e4)
    assert not firmware.run(1).any() and firmware.pilot == FAULT


def test_the_firmwares_pid_takes_attitude_setpoints_at_once_and_from_the_present_heading(firmware):
    firmware.go_to(NEAR)
    fresh = firmware.run(1)
    firmware.run(102)
    firmware.command(LEVEL_OUT, pos=NEAR)
    assert firmware.run(1) * 65535 == pytest.approx(36000) and firmware.pilot == FIRMWARE_PID
    assert firmware.pid_heading == pytest.approx(90)
    firmware.command({"roll": ABS, "pitch": ABS, "yaw": VELOCITY}, thrust=20000)
    assert firmware.run(10) * 65535 == pytest.approx(20000)
    firmware.go_to(NEAR)
    assert (firmware.run(1) == fresh).all()


def test_it_does_not_build_with_battery_compensation_which_its_config_turns_off(folder):
    option = "CONFIG_ENABLE_THRUST_BAT_COMPENSATED"
    command = ["cc", "-fsyntax-only", f"-D{option}", crazyflie.with_headers(folder)[0]]
    assert "PWM ratio" in subprocess.run(command, cwd=folder, capture_output=True, text=True).stderr
    assert (folder / "oot-config").read_text().split() == ["CONFIG_CONTROLLER_OOT=y", f"{option}=n"]
    objects = re.findall(r"obj-y \+= (\w+)\.o", (folder / "Kbuild").read_text())
    assert sorted(objects) == sorted(path.stem for path in folder.glob("*.c"))


def test_the_generalist_passes_the_preflight(cli):
    assert "passed the preflight" in cli("export", NAME, *WORDS, "--out", "out")


def test_the_default_craft_is_that_of_its_sheet(cli):
    cli("airframe", CRAFT.with_name("sheet.yaml"), "--out", "made.xml")
    assert Path("made.xml").read_text() == CRAFT.read_text()


def planned(*stops):
    """As the high-level commander plans: from rest to rest, with no jerk at either end."""
    times, places = zip(*stops, strict=True)
    rest = [np.zeros(3)] * 3
    path = BPoly.from_derivatives(times, [[np.array(x, float), *rest] for x in places])
    return lambda t: path(np.clip(t, times[0], times[-1]))


def flight_of(library, pilot, path, seconds):
    """From the ground, with real rotors and a late, noisy estimate."""
    real = make_conditions(CRAFT)
    world = real.world.model_copy(update=ESTIMATE | {"estimate_delay_s": 0.01, "rotor": 0.05})
    board = Flown(library, real.airframe, pilot)
    mission = Mission(path, seconds, seconds, yaw=0, rotor_speed=(0, 0, 0, 0), floor=0)
    fleet = TrackFleet.on([mission], board, replace(real, world=world))
    flight = fly(fleet, board, ["pos", "vel", "quat", "ref_pos", "throttle"], 0.01)
    return {name: x[:, 0] for name, x in flight.items()}


def test_it_takes_off_follows_a_path_lands_and_stops_in_mujoco(library):
    def pilot(firmware, time, given):
        derivatives = {name: given[f"ref_{name}"] for name in ("vel", "acc", "jerk")}
        is_planning = 0.5 < time < 9.5
        firmware.go_to(given["ref_pos"], **derivatives) if is_planning else firmware.command()

    places = (0, 0, 0), (0, 0, 0.8), (1, 0.5, 1), (0, 1, 0.8), (0, 1, 0)
    path = planned(*zip((0.5, 2.5, 5, 7.5, 9.5), places, strict=True))
    flight = flight_of(library, pilot, path, 10.5)
    distance = np.linalg.norm(flight["pos"] - flight["ref_pos"], axis=1)
    assert distance.max() < 0.15 and distance[250:750].mean() < 0.04
    assert not flight["throttle"][:50].any() and not flight["throttle"][952:].any()
    assert flight["pos"][-1, 2] == 0 and flight["vel"][920:, 2].min() > -0.7


def test_hover_setpoints_fly_it_forwards_as_it_faces(library):
    def pilot(firmware, time, given):
        rate, speed = 90 * (2 < time < 3), 0.5 * (4 < time < 6)
        fields = {"pos": (0, 0, 0.4), "vel": (speed, 0, 0), "rate": (0, 0, rate)}
        firmware.command(CRUISE | {"z": ABS}, velocity_body=True, **fields)

    flight = flight_of(library, pilot, planned((0, [0] * 3), (1, [0] * 3)), 7.5)
    assert flight["pos"][-1] == pytest.approx([0, 1, 0.4], abs=0.1)
    assert flight["quat"][-1] == pytest.approx(np.sqrt([0.5, 0, 0, 0.5]), abs=0.1)


def crazyflie_with(change):
    lines = (ASSETS / "airframes/crazyflie.xml").read_text().splitlines()
    rotors = [k for k, line in enumerate(lines) if '<plugin name="rotor' in line]
    lines[rotors[0] : rotors[-1] + 1] = change([lines[k] for k in rotors])
    Path("mine.xml").write_text("\n".join(lines))
    return "airframe=mine.xml"


@pytest.fixture
def no_trials(monkeypatch):
    monkeypatch.setattr(*NO_TRIALS)


def test_an_airframe_with_another_motor_order_still_drives_m1_to_m4(cli, folder, no_trials):
    mine = crazyflie_with(lambda rotors: [rotors[k] for k in (2, 0, 3, 1)])
    printed = cli("export", NAME, mine, *WORDS, "--out", "out")
    assert re.findall(r"throttle\[\d\]: (.*)", printed) == [
        *("front right, ccw", "rear right, cw", "rear left, ccw", "front left, cw")
    ]
    samples = wandering(quad_mj.load_controller(NAME), 20, 4)
    assert flown(built("out", "c"), samples) == pytest.approx(
        flown(built(folder, "c"), samples), abs=1e-4
    )


def test_a_controller_that_does_not_learn_runs_at_its_own_rate(cli, no_trials):
    airframe = quad_mj.load_controller(name := "track/geometric").airframe
    cli("export", name, f"airframe={airframe.name}", *WORDS, "--out", ".")
    firmware, controller = Firmware(crazyflie.compiled(Path())), quad_mj.load_controller(name)
    firmware.run(1)
    firmware.sense(**SENSED)
    firmware.go_to(NEAR, 100, vel=SPEED, acc=PUSH, jerk=JERK)
    given = SENSED | {"ref_pos": NEAR, "ref_vel": SPEED, "ref_acc": PUSH, "ref_jerk": JERK}
    given["ref_yaw"] = np.radians(100)
    for _ in range(5):
        expected = controller(**{name: [given[name]] for name in controller.inputs})
        assert firmware.run(2) == pytest.approx(expected[0], abs=2e-4)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("rate/flight", "applies only to controllers for free flight"),
        ("track/bptt_robust", "it takes rotor_speed, which"),
        ("track/geometric", "which is no Crazyflie"),
        ("track/geometric airframe=five_inch", "made for (other spins|another motor order)"),
        (
            "track/geometric airframe=crazyflie",
            "the preflight failed.* it turns over or flies away",
        ),
        (f"{NAME} airframe=five_inch", "props out, and on a crazyflie M1 and M3"),
        (f"{NAME} lateness_s=20", "must be from 0 to"),
        (f"{NAME} --lateness-s soon", "must be from 0 to"),
        (f"{NAME} world=robust", "world does not apply"),
    ],
)
def test_what_cannot_fly_there_is_refused(refused, words, cause):
    assert re.search(cause, refused("export", *words.split(), *WORDS, "--out", "out"))
    assert not list(Path().iterdir())
