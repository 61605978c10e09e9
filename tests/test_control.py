import json

import numpy as np
import pytest
from conftest import quiet_conditions
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation

import quad_mj
from quad_mj.analysis import rate_benchmark
from quad_mj.control import cascade, guidance
from quad_mj.control.controller import Controller
from quad_mj.runs import Run
from quad_mj.tasks import laws
from quad_mj.tasks.commands import pulses
from quad_mj.tasks.make import make_task
from quad_mj.tasks.rig import fly

RATE, SPIRAL = make_task("rate"), make_task("spiral")
RACER, CRUISER = quiet_conditions().airframe, quiet_conditions("cruiser").airframe
ZERO = np.zeros((1, 3))


def rate_pid(kp=0.0, ki=0.0, kd=0.0, filter_s=0.0):
    return Controller(laws.gain_law(RATE, RACER, [kp, ki, kd] * 3, filter_s))


def hovering(**changes):
    still = dict.fromkeys(("pos", "vel", "gyro", "ref_pos", "ref_vel", "ref_acc"), ZERO)
    return still | {"quat": np.array([[1.0, 0, 0, 0]]), "ref_yaw": np.zeros(1)} | changes


def test_rate_pid_turns_deg_s_into_thousandths_of_throttle():
    throttle = rate_pid(kp=2)(gyro=ZERO, setpoint=np.radians([[10, 0, 0]]))
    assert throttle[0] - RACER.hover_throttle == pytest.approx([-0.02, -0.02, 0.02, 0.02])


def test_rate_pid_differentiates_the_gyro_through_its_filter_and_not_the_setpoint():
    pid = rate_pid(kd=0.1, filter_s=0.003)
    pid(gyro=ZERO, setpoint=ZERO)
    throttle = pid(gyro=np.radians([[0, 0, 1]]), setpoint=np.ones((1, 3)))
    assert throttle[0] - RACER.hover_throttle == pytest.approx([0.025, -0.025, 0.025, -0.025])


def test_air_mode_scales_and_then_shifts():
    big = rate_pid(kp=10)(gyro=ZERO, setpoint=np.radians([[200, 100, 0]]))
    assert big[0] == pytest.approx([0, 1 / 3, 1, 2 / 3])
    idle = rate_pid(kp=1)(gyro=ZERO, setpoint=np.radians([[100, 0, 0]]), collective=[0])
    assert idle[0] == pytest.approx([0, 0, 0.2, 0.2])


def test_rate_pid_does_not_wind_up():
    pid = rate_pid(kp=10, ki=100)
    for _ in range(500):
        pid(gyro=ZERO, setpoint=np.radians([[500, 0, 0]]))
    assert pid(gyro=ZERO, setpoint=ZERO)[0] == pytest.approx([RACER.hover_throttle] * 4)


@pytest.mark.parametrize("name", ["rate/pid_tuned", "rate/ppo_penalty"])
def test_negative_setpoints_mirror_positive_ones(name):
    setpoints = np.radians([[80, 40, 60], [-80, 40, -60], [80, -40, -60]])
    rig = rate_benchmark.started(quiet_conditions(), pulses(setpoints, (200, 400, 300), 0.489))
    shares = fly(rig, quad_mj.load_controller(name), ["rate"])["rate"] / setpoints
    assert np.ptp(shares, axis=1).max() < 1e-3
    assert shares[-1] == pytest.approx(np.ones((3, 3)), abs=0.01)


@given(arrays(np.float32, (3, 15), elements=st.floats(-1e6, 1e6, width=32)))
def test_gains_never_leave_their_bounds(action):
    law = quad_mj.load_controller("spiral/pid_tuned").law
    law.reset(3)
    law.decide(action)
    assert (law.command >= cascade.LOW_GAINS).all() and (law.command <= cascade.HIGH_GAINS).all()


def test_actions_span_the_gain_bounds_from_the_starting_gains():
    law = laws.gain_law(RATE, RACER, np.arange(1.0, 10))
    law.decide(np.array([[-1.0] * 9, [0] * 9, [1] * 9]))
    assert law.command == pytest.approx(np.outer([0.1, 1, 3], np.arange(1, 10)))


@given(st.floats(-20, 20))
def test_wrap_keeps_the_angle(angle):
    wrapped = guidance.wrap(angle)
    assert abs(wrapped) <= np.pi + 1e-12
    assert np.exp(1j * wrapped) == pytest.approx(np.exp(1j * angle))


@pytest.mark.parametrize("side", [1, -1])
def test_yaw_takes_the_short_way_across_180_degrees(side):
    quat = Rotation.from_euler("z", side * 179, degrees=True).as_quat(scalar_first=True)
    pid = Controller(laws.fixed_pid(SPIRAL, CRUISER))
    throttle = pid(**hovering(quat=[quat], ref_yaw=np.radians([-side * 179])))
    wrench = CRUISER.wrench @ throttle[0] ** 2
    assert wrench == pytest.approx([1.41 * 9.81, 0, 0, side * 0.9 * np.radians(2)])


@given(arrays(float, 3, elements=st.floats(-5, 5)), arrays(float, 3, elements=st.floats(-1.2, 1.2)))
def test_attitude_target_points_the_thrust_along_the_wanted_acceleration(acceleration, angles):
    law = laws.fixed_pid(SPIRAL, CRUISER)
    law.reset(1)
    attitude = Rotation.from_euler("xyz", angles)
    sensors = hovering(
        quat=attitude.as_quat(scalar_first=True)[None], ref_acc=acceleration[None] * 0.8
    )
    errors = law.errors(sensors)[0]
    assert errors[guidance.EULER :][:3] == pytest.approx(angles, abs=1e-6)
    target = angles + errors[guidance.ATTITUDE :][:3] * [1, 1, 0]
    wanted = 0.8 * acceleration + [0, 0, 9.81]
    up = Rotation.from_euler("xyz", target).apply([0, 0, 1])
    assert up == pytest.approx(wanted / np.linalg.norm(wanted), abs=1e-6)
    assert errors[guidance.THRUST] == pytest.approx(wanted @ attitude.apply([0, 0, 1]))


def test_cascade_limits_its_tilt_and_does_not_wind_up():
    pid = Controller(laws.fixed_pid(SPIRAL, CRUISER))
    far = hovering(ref_pos=np.array([[9.0, 0, 0]]))
    assert np.degrees(pid.law.errors(far)[0, guidance.ATTITUDE + 1]) == pytest.approx(55)
    for _ in range(100):
        pid(**far)
    assert pid(**hovering())[0] == pytest.approx([CRUISER.hover_throttle] * 4)


def test_yaw_gets_only_the_room_that_thrust_leaves():
    throttle = Controller(laws.fixed_pid(SPIRAL, CRUISER))(**hovering(ref_yaw=[3.0]))[0]
    assert throttle.min() == pytest.approx(0, abs=1e-7)
    assert (CRUISER.wrench @ throttle**2)[:3] == pytest.approx([1.41 * 9.81, 0, 0])


@pytest.mark.parametrize(
    ("name", "sensors", "cause"),
    [
        ("rate/pid", hovering(), "this is a rate controller"),
        ("spiral/pid", {"gyro": ZERO, "setpoint": ZERO}, "this is a spiral controller"),
        ("rate/pid", {"gyro": np.zeros((2, 3)), "setpoint": ZERO}, r"after reset\(1\)"),
        ("rate/pid", {"gyro": ZERO * np.nan, "setpoint": ZERO}, "gyro is not finite"),
        ("rate/flight", {"gyro": ZERO, "setpoint": ZERO, "collective": [50]}, "between 0 and 1"),
        ("rate/sac", {"gyro": ZERO, "setpoint": ZERO, "collective": [0.5]}, "own thrust"),
    ],
)
def test_bad_sensors_are_refused(name, sensors, cause):
    with pytest.raises(quad_mj.QuadError, match=cause):
        quad_mj.load_controller(name)(**sensors)


def test_a_saved_controller_is_the_same_and_reset_forgets_everything(tmp_path):
    controller = quad_mj.load_controller("rate/ddpg_pid")
    controller.save(tmp_path / "copy.json")
    gyro = np.random.default_rng(0).normal(size=(23, 2, 3))

    def outputs(pilot):
        pilot.reset(2)
        return [pilot(gyro=reading, setpoint=gyro[0]) for reading in gyro]

    first = outputs(controller)
    assert np.array_equal(first, outputs(controller))
    assert np.array_equal(first, outputs(Controller.load(tmp_path / "copy.json")))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 99}, "upgrade"),
        ({"law": "os.system"}, "malformed"),
        ({"options": {}}, "malformed"),
    ],
)
def test_a_strange_controller_file_is_refused(tmp_path, change, cause):
    saved = json.loads(Run.find("rate/ppo_penalty").controller.read_text())
    (tmp_path / "odd.json").write_text(json.dumps(saved | change))
    with pytest.raises(quad_mj.QuadError, match=cause):
        Controller.load(tmp_path / "odd.json")
