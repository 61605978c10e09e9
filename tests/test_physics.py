from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
from conftest import make_conditions, quiet_conditions, simulator
from scipy.integrate import solve_ivp
from scipy.spatial.transform import Rotation

from quad_mj.common.errors import Diverged, QuadError
from quad_mj.sim import rotor
from quad_mj.sim.airframe import mjcf
from quad_mj.sim.plugin import structs

SIGNS = np.array([[-1, -1, -1], [-1, 1, 1], [1, 1, -1], [1, -1, 1]])  # roll, pitch, yaw by rotor
RACER_INERTIA = np.array([1.323e-3, 1.400e-3, 2.405e-3])


def test_racer_has_the_published_numbers():
    racer = quiet_conditions().airframe
    assert racer.mass == pytest.approx(0.5254)
    assert racer.inertia == pytest.approx(np.diag(RACER_INERTIA), abs=5e-7)
    assert racer.thrust_coefficient == pytest.approx([1.920e-6] * 4, rel=1e-3)
    assert racer.torque_coefficient == pytest.approx([1.781e-7] * 4, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "hover"), [("racer", 0.489), ("cruiser", 0.620), ("nf1", 0.386), ("crazyflie", 2 / 3)]
)
def test_hovers_at_its_hover_throttle(name, hover):
    conditions = replace(quiet_conditions(name), accelerometer=True)
    throttle = conditions.airframe.hover_throttle
    assert throttle == pytest.approx(hover, abs=5e-4)
    sim = simulator(conditions, rotor_speed=throttle)
    for _ in range(1000):
        sim.step(np.full((1, 4), throttle))
    assert np.abs(np.hstack([sim.pos, sim.vel, sim.rate])).max() < 1e-8
    assert sim.read_accelerometer()[0] == pytest.approx([0, 0, 9.81])


def test_falls_freely_with_the_rotors_stopped():
    sim = simulator(replace(quiet_conditions(), accelerometer=True))
    for _ in range(1000):
        sim.step(np.zeros((1, 4)))
    assert sim.vel[0] == pytest.approx([0, 0, -9.81])
    assert sim.pos[0, 2] == pytest.approx(-9.81 / 2, rel=2e-3)
    assert sim.read_accelerometer()[0] == pytest.approx([0, 0, 0], abs=1e-9)


def test_rotor_speed_lags_by_30_ms_and_acts_from_the_start_of_a_step():
    sim = simulator(quiet_conditions())
    sim.step(np.ones((1, 4)))
    assert sim.vel[0, 2] == pytest.approx(-9.81e-3)
    for _ in range(29):
        sim.step(np.ones((1, 4)))
    assert sim.rotor_speed == pytest.approx(np.full((1, 4), 1 - np.exp(-1)))


def test_each_rotor_gives_its_thrust_and_torques():
    speeds = 0.5 * np.eye(4)
    sim = simulator(quiet_conditions(), count=4, rotor_speed=speeds, dt=1e-6)
    sim.step(speeds)
    thrust, arm = 5.39 / 4, 0.11 / np.sqrt(2)
    assert (sim.vel[:, 2] / 1e-6 + 9.81) * 0.5254 == pytest.approx([thrust] * 4, rel=1e-5)
    torque = SIGNS * [thrust * arm, thrust * arm, 0.5 / 4]
    assert sim.rate / 1e-6 * RACER_INERTIA == pytest.approx(torque, rel=1e-3)


@pytest.mark.parametrize("name", ["racer", "cruiser", "nf1", "crazyflie"])
def test_mixer_has_rank_four_and_the_documented_signs(name):
    airframe = quiet_conditions(name).airframe
    assert np.linalg.matrix_rank(airframe.mixer) == 4
    assert airframe.mixer_signs == pytest.approx(SIGNS)


def test_rotors_are_plugins_and_thrust_falls_with_the_advance_ratio():
    sloped = mjcf.shipped("racer").replace("16000 0.133 0", "16000 0.133 0.8")
    model = mjcf.parse(sloped).compile()
    assert (model.actuator_plugin == 0).all()
    data = mujoco.MjData(model)
    data.act[:], data.qvel[2], data.qvel[3], model.opt.wind[2] = 0.5, 4.0, 10.0, -1.0
    mujoco.mj_forward(model, data)
    inflow = 4.0 + 1.0 + 10.0 * SIGNS[:, 0] * 0.11 / np.sqrt(2)
    advance_ratio = inflow / (0.5 * 16000 / 60 * 0.133)
    assert data.actuator_force == pytest.approx(0.25 * (1 - 0.8 * advance_ratio), rel=1e-5)


def test_plugin_refuses_structs_that_it_cannot_read(monkeypatch):
    offset = structs.offset
    monkeypatch.setattr(structs, "offset", lambda *field: offset(*field) + 8)
    with pytest.raises(QuadError, match="cannot read the structs"):
        rotor.register.__wrapped__()


@pytest.mark.parametrize("pinned", [False, True])
def test_tumble_follows_the_newton_euler_equations(pinned):
    throttle, spin = np.array([0.52, 0.47, 0.5, 0.51]), np.array([6.0, -9.0, 4.0])
    torques = SIGNS * [5.39 * 0.11 / np.sqrt(2), 5.39 * 0.11 / np.sqrt(2), 0.5]
    conditions = quiet_conditions()
    inertia = np.diag(conditions.airframe.inertia)

    def derivative(_, state):
        _, vel, (w, *axis), rate, speed = np.split(state, [3, 6, 10, 13])
        up = Rotation.from_quat([*axis, w]).apply([0, 0, 1])
        acceleration = up * 5.39 * (speed**2).sum() / 0.5254 - [0, 0, 9.81]
        turning = 0.5 * np.array([-np.dot(axis, rate), *(w * rate + np.cross(axis, rate))])
        spin_up = (speed**2 @ torques - np.cross(rate, inertia * rate)) / inertia
        return np.concatenate([vel, acceleration, turning, spin_up, (throttle - speed) / 0.03])

    start = np.concatenate([np.zeros(6), [1, 0, 0, 0], spin, np.full(4, 0.3)])
    expected = solve_ivp(derivative, (0, 0.5), start, rtol=1e-10, atol=1e-12).y[:, -1]
    errors = []
    for dt in (1e-3, 1e-4):
        sim = simulator(conditions, pinned=pinned, rotor_speed=0.3, dt=dt)
        sim.rate[:] = spin
        for _ in range(round(0.5 / dt)):
            sim.step(throttle[None])
        found = np.hstack([sim.pos, sim.vel, sim.quat, sim.rate])[0]
        errors.append(np.abs(found - expected[:13])[6 * pinned :].max())
    assert errors[0] < 0.1  # of about 10 rad/s
    assert errors[1] < errors[0] / 8  # and it is the integrator's, being first-order


@pytest.mark.parametrize("pinned", [False, True])
def test_a_fast_tumble_gains_no_energy(pinned):
    sim = simulator(quiet_conditions(), pinned=pinned)
    sim.rate[:] = 200, 250, 150
    before = (RACER_INERTIA * sim.rate**2).sum()
    for _ in range(2000):
        sim.step(np.zeros((1, 4)))
    sim.check()
    assert (RACER_INERTIA * sim.rate**2).sum() <= before


def test_imu_noise_has_the_configured_statistics():
    sim = simulator(replace(make_conditions(), accelerometer=True), count=20_000)
    sim.step(np.zeros((1, 4)))
    assert np.degrees(sim.gyro.mean(axis=0)) == pytest.approx([-0.071, 0.64, 0.29], abs=0.004)
    assert np.degrees(sim.gyro.std(axis=0)) == pytest.approx([0.14, 0.14, 0.13], rel=0.02)
    assert sim.read_accelerometer().std(axis=0) == pytest.approx([0.05] * 3, rel=0.02)


def test_gyro_is_current_and_in_the_body_frame():
    sim = simulator(quiet_conditions(), rotor_speed=np.array([0, 0, 1.0, 1.0]))
    sim.quat[:] = np.sqrt(0.5), 0, 0, np.sqrt(0.5)
    sim.step(np.zeros((1, 4)))
    assert sim.gyro[0] == pytest.approx([0.001 * sim.airframe.authority[0], 0, 0], abs=1e-9)


def test_divergence_is_raised_and_leaves_no_log():
    sim = simulator(quiet_conditions())
    sim.rate[:] = 1e12
    sim.step(np.zeros((1, 4)))
    with pytest.raises(Diverged):
        sim.check()
    assert not Path("MUJOCO_LOG.TXT").exists()


@pytest.mark.parametrize(("dt", "substeps"), [(0.001, 1), (0.0025, 2), (0.006, 3), (0.014, 7)])
def test_no_physics_step_is_over_2_ms(dt, substeps):
    assert simulator(quiet_conditions(), dt=dt).substeps == substeps


def test_the_accelerometer_reads_in_body_axes_from_the_reset_on():
    turned = mjcf.shipped("cruiser").replace('<site name="imu"', '<site name="imu" euler="1 2 3"')
    conditions = replace(quiet_conditions(), mjcf=turned, accelerometer=True)
    sim = simulator(conditions, 2, rotor_speed=0.5)
    sim.quat[:] = 0.5
    quarter = [0, 0, 9 / 1.41]
    assert sim.read_accelerometer() == pytest.approx(np.array([quarter] * 2))
    sim.step(np.ones(4))
    sim.reset(np.array([1]), 1.0)
    assert sim.read_accelerometer() == pytest.approx(np.outer([1, 4], quarter))


def test_reading_the_accelerometer_changes_no_flight_and_follows_the_seed():
    conditions = replace(make_conditions(world="robust"), accelerometer=True)
    read, unread = simulator(conditions), simulator(conditions)
    for _ in range(300):
        read.read_accelerometer()
        read.step(np.full(4, 0.5)), unread.step(np.full(4, 0.5))
    assert np.array_equal(read.batch.state, unread.batch.state)
    assert np.array_equal(read.gyro, unread.gyro)
    read.seed(1), unread.seed(1)
    assert np.array_equal(read.read_accelerometer(), unread.read_accelerometer())
