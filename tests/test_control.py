import json
from pathlib import Path

import numpy as np
import pytest
from conftest import make_conditions, quiet_conditions
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.spatial.transform import Rotation

import quad_mj
from quad_mj.control.checked import Checked
from quad_mj.control.classical.cascade import Cascade, CascadeScheduling
from quad_mj.control.classical.pid import RatePid, RateScheduling
from quad_mj.control.inputs import Inputs
from quad_mj.control.observer import RateObserver
from quad_mj.runs.run import Run
from quad_mj.saved import storage
from quad_mj.sim import dynamics
from quad_mj.sim.arrays import wrap
from quad_mj.tasks.fleet import fly
from quad_mj.tasks.rate.commands import pulses
from quad_mj.tasks.rate.fleet import RateFleet
from quad_mj.tasks.track import pids

RACER, CRUISER = quiet_conditions().airframe, quiet_conditions("cruiser").airframe
ZERO = np.zeros((1, 3))


def rate_pid(kp=0.0, ki=0.0, kd=0.0, filter_s=0.0):
    return Checked(RatePid(RACER, [kp, ki, kd] * 3, filter_s))


def loop_errors(inputs):
    cascade = Cascade(CRUISER, [4, 0.05, 3.2] * 3 + [5, 0.8] * 3)
    cascade.reset(1)
    return cascade.position_loop.errors(Inputs(**inputs), cascade.gains[None, :9])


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


def test_the_observer_finds_a_torque_that_its_model_lacks():
    observer, rate, torque = RateObserver(RACER, 0.001, 12), ZERO, np.array([[3.0, -2, 1]])
    observer.reset(1)
    for _ in range(600):
        observer.correct(rate)
        observer.predict(np.full((1, 4), RACER.hover_throttle))
        rate = rate + 0.001 * (torque + dynamics.gyroscopic_acceleration(RACER, rate))
    assert observer.state.slow_disturbance == pytest.approx(torque, rel=0.01)
    assert observer.state.rate == pytest.approx(rate, abs=1e-4)


def test_rate_pid_does_not_wind_up():
    pid = rate_pid(kp=10, ki=100)
    for _ in range(500):
        pid(gyro=ZERO, setpoint=np.radians([[500, 0, 0]]))
    assert pid(gyro=ZERO, setpoint=ZERO)[0] == pytest.approx([RACER.hover_throttle] * 4)


@pytest.mark.parametrize("name", ["rate/pid_tuned", "rate/ppo_penalty"])
def test_negative_setpoints_mirror_positive_ones(name):
    setpoints = np.radians([[80, 40, 60], [-80, 40, -60], [80, -40, -60]])
    controller, commands = quad_mj.load_controller(name), pulses(setpoints, (200, 400, 300), 0.489)
    fleet = RateFleet.on(commands, controller, quiet_conditions(), 0, spinning=False)
    shares = fly(fleet, controller, ["rate"])["rate"] / setpoints
    assert np.ptp(shares, axis=1).max() < 1e-3
    assert shares[-1] == pytest.approx(np.ones((3, 3)), abs=0.01)


@given(arrays(np.float32, (3, 15), elements=st.floats(-1e6, 1e6, width=32)))
def test_gains_never_leave_their_bounds(action):
    low, high = pids.PUBLISHED_LOW, pids.PUBLISHED_HIGH
    scheduling = CascadeScheduling(CRUISER, 1, Run.find("spiral/pid_tuned").controller(), low, high)
    scheduling.reset(3)
    scheduling.decide(action)
    assert scheduling.gains == pytest.approx(scheduling.gains.clip(low, high), abs=1e-12)


def test_actions_span_the_gain_bounds_from_the_starting_gains():
    gains = np.arange(1.0, 10)
    scheduling = RateScheduling(RACER, 1, RatePid(RACER, gains), 0.1 * gains, 3 * gains)
    scheduling.reset(3)
    scheduling.decide(np.array([[-1.0] * 9, [0] * 9, [1] * 9]))
    assert scheduling.gains == pytest.approx(np.outer([0.1, 1, 3], np.arange(1, 10)))


@given(st.floats(-20, 20))
def test_wrap_keeps_the_angle(angle):
    wrapped = wrap(angle)
    assert abs(wrapped) <= np.pi + 1e-12
    assert np.exp(1j * wrapped) == pytest.approx(np.exp(1j * angle))


@pytest.mark.parametrize("side", [1, -1])
def test_yaw_takes_the_short_way_across_180_degrees(side):
    quat = Rotation.from_euler("z", side * 179, degrees=True).as_quat(scalar_first=True)
    pid = quad_mj.load_controller("spiral/pid")
    throttle = pid(**hovering(quat=[quat], ref_yaw=np.radians([-side * 179])))
    wrench = CRUISER.wrench @ throttle[0] ** 2
    assert wrench == pytest.approx([1.41 * 9.81, 0, 0, side * 0.9 * np.radians(2)])


@given(arrays(float, 3, elements=st.floats(-5, 5)), arrays(float, 3, elements=st.floats(-1.2, 1.2)))
def test_attitude_target_points_the_thrust_along_the_wanted_acceleration(acceleration, angles):
    attitude = Rotation.from_euler("xyz", angles)
    sensors = hovering(
        quat=attitude.as_quat(scalar_first=True)[None], ref_acc=acceleration[None] * 0.8
    )
    errors = loop_errors(sensors)
    assert errors.euler[0] == pytest.approx(angles, abs=1e-6)
    target = angles + errors.attitude[0] * [1, 1, 0]
    wanted = 0.8 * acceleration + [0, 0, 9.81]
    up = Rotation.from_euler("xyz", target).apply([0, 0, 1])
    assert up == pytest.approx(wanted / np.linalg.norm(wanted), abs=1e-6)
    assert errors.thrust[0] == pytest.approx(wanted @ attitude.apply([0, 0, 1]))


def test_cascade_limits_its_tilt_and_does_not_wind_up():
    pid = quad_mj.load_controller("spiral/pid")
    far = hovering(ref_pos=np.array([[9.0, 0, 0]]))
    assert np.degrees(loop_errors(far).attitude[0, 1]) == pytest.approx(55)
    for _ in range(100):
        pid(**far)
    assert pid(**hovering())[0] == pytest.approx([CRUISER.hover_throttle] * 4)


def test_yaw_gets_only_the_room_that_thrust_leaves():
    throttle = quad_mj.load_controller("spiral/pid")(**hovering(ref_yaw=[3.0]))[0]
    assert throttle.min() == pytest.approx(0, abs=1e-7)
    assert (CRUISER.wrench @ throttle**2)[:3] == pytest.approx([1.41 * 9.81, 0, 0])


@pytest.mark.parametrize(
    ("name", "sensors", "cause"),
    [
        ("rate/pid", hovering(), "this is a rate controller"),
        ("spiral/pid", {"gyro": ZERO, "setpoint": ZERO}, "this is a track controller"),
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
    storage.save(controller.controller, tmp_path / "copy.json")
    gyro = np.random.default_rng(0).normal(size=(23, 2, 3))

    def outputs(pilot):
        pilot.reset(2)
        return [pilot(gyro=reading, setpoint=gyro[0]) for reading in gyro]

    first = outputs(controller)
    assert np.array_equal(first, outputs(controller))
    assert np.array_equal(first, outputs(Checked(storage.load(tmp_path / "copy.json"))))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format": 99}, "upgrade"),
        ({"law": "os.system"}, "malformed"),
        ({"options": {}}, "malformed"),
    ],
)
def test_a_strange_controller_file_is_refused(tmp_path, change, cause):
    saved = json.loads(
        Path(__file__).with_name("fixtures").joinpath("format_1/done/controller.json").read_text()
    )
    (tmp_path / "odd.json").write_text(json.dumps(saved | change))
    with pytest.raises(quad_mj.QuadError, match=cause):
        storage.load(tmp_path / "odd.json")


def test_the_observer_stays_finite_in_a_wild_tumble():
    (observer := RateObserver(make_conditions().airframe, 0.001, 12)).reset(1)
    for _ in range(500):
        observer.correct(np.array([[3000.0, -2000, 1000]]))
        observer.predict(np.array([[1.0, 0, 0, 1]]))
    assert np.abs(observer.state.rate).max() < 4000
