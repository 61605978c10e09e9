"""What a real craft adds to the studies' model, each effect against its known answer."""

from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
import yaml
from conftest import quiet_conditions, simulator
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from quad_mj.common.files import ASSETS, read_preset
from quad_mj.sim import dynamics
from quad_mj.sim.airframe import mjcf
from quad_mj.sim.airframe.nominal import Airframe
from quad_mj.sim.airframe.sheet import Sheet, build
from quad_mj.sim.conditions import Imu
from quad_mj.sim.simulator import Simulator

INERTIA, TOP_RAD_S = np.array([2.1e-3, 2.3e-3, 3.9e-3]), 30000 * np.pi / 30
IDEAL = {"mass_kg": 0.65, "arm_m": 0.113, "inertia_kg_m2": tuple(INERTIA), "ideal": True}
IDEAL |= {"max_thrust_n": 11, "max_torque_n_m": 0.14, "max_rpm": 30000, "motor_lag_s": 0.025}
EFFECTS = {"rotor_inertia_kg_m2": 5e-6, "motor_lag_down_s": 0.04, "speed_curve": 0.8}
EFFECTS |= {"battery_sag": 0.2, "delay_s": 0.005}
CCW = np.array([1, -1, 1, -1])


def having(world="perfect", **effects):
    return replace(quiet_conditions(world=world), mjcf=build(Sheet(**IDEAL | effects)))


def speeds_after(sim, throttle, steps):
    history = []
    for _ in range(steps):
        sim.step(np.broadcast_to(throttle, (sim.count, 4)))
        history.append(sim.rotor_speed.copy())
    return np.array(history)


@pytest.mark.parametrize("pinned", [False, True])
def test_angular_momentum_is_conserved_as_rotors_spin_up(pinned):
    sim = simulator(having(**EFFECTS), pinned=pinned, dt=1e-4)
    gear = sim.batch.expand("actuator_gear")
    gear *= 1e-12  # no air: only the motors act, between the rotors and the body
    sim.rate[:] = 3, -2, 1
    before = INERTIA * sim.rate[0]
    speeds_after(sim, [1, 0.1, 0.8, 0], 2000)
    rotors = 5e-6 * TOP_RAD_S * sim.rotor_speed[0] @ CCW
    attitude = Rotation.from_quat(sim.quat[0], scalar_first=True)
    assert rotors > 2 * np.linalg.norm(before)
    assert attitude.apply(INERTIA * sim.rate[0] + [0, 0, rotors]) == pytest.approx(before, abs=2e-5)


def test_a_rotor_that_speeds_up_turns_the_body_the_other_way_at_once():
    sim = simulator(having(rotor_inertia_kg_m2=5e-6), count=4)
    sim.step(np.eye(4))
    gained = TOP_RAD_S * (1 - np.exp(-1 / 25))
    assert sim.rate[:, 2] == pytest.approx(-CCW * 5e-6 * gained / INERTIA[2])


def test_rotors_lag_by_one_time_upwards_and_another_downwards():
    sim = simulator(having(motor_lag_down_s=0.04), rotor_speed=np.array([0, 1, 0, 1]))
    speeds = speeds_after(sim, [1, 0, 1, 0], 40)[:, 0]
    assert (speeds[24, 0], speeds[39, 1]) == pytest.approx((1 - np.exp(-1), np.exp(-1)))


def test_the_world_stretches_both_lags_alike():
    sim = simulator(having({"lag": 0.3}, motor_lag_down_s=0.04), 20, rotor_speed=0.5)
    sim.step(np.array([1, 0, 1, 0]))
    up, down = -0.001 / np.log([2 - 2 * sim.rotor_speed[:, 0], 2 * sim.rotor_speed[:, 1]])
    assert down / up == pytest.approx([1.6] * 20) and np.ptp(up) > 0.01


def test_speed_follows_the_curve():
    throttle = np.array([0, 0.25, 0.5, 1])
    speeds = speeds_after(simulator(having(speed_curve=0.8)), throttle, 25)
    assert speeds[-1, 0] == pytest.approx(throttle**0.8 * (1 - np.exp(-1)))


def test_the_battery_sags_under_all_four_motors():
    sim = simulator(having(battery_sag=0.2), count=3, pinned=True)
    speeds = speeds_after(sim, [[1, 1, 1, 1], [1, 0, 0, 0], [0.01] * 4], 400)
    assert speeds[-1, :, 0] == pytest.approx([0.8, 16 / 17, 0.01], rel=1e-4)


@pytest.mark.parametrize("dt", [0.0005, 0.001, 0.002])
def test_commands_arrive_late_by_the_delay_at_any_step(dt):
    sim = simulator(having(delay_s=0.005), rotor_speed=0.4, dt=dt)
    speeds = speeds_after(sim, 1.0, round(0.03 / dt))[:, 0, 0]
    assert speeds[: round(0.004 / dt)] == pytest.approx(0.4)
    assert speeds[-1] == pytest.approx(1 - 0.6 * np.exp(-1), rel=1e-3)


def test_the_worlds_delay_comes_on_top_of_the_crafts():
    sim = simulator(having({"delay_s": 0.003}, delay_s=0.005), 100, rotor_speed=0.4)
    assert set((speeds_after(sim, 1.0, 10)[..., 0] < 0.4001).sum(axis=0)) == {5, 6, 7, 8}


def test_gyro_noise_is_the_sheets_at_hover_and_grows_with_rotor_speed():
    conditions = having(gyro_noise_deg_s=1.5)
    for share in (0, 1, 2):
        sim = simulator(conditions, 2000, rotor_speed=share * conditions.airframe.hover_speed)
        sim.read_gyro()
        assert np.degrees(sim.gyro).std() == pytest.approx(1.5 * share, rel=0.04)


def test_rough_air_has_its_deviation_and_lasts_50_ms():
    sim = simulator(having(rough_air_deg_s2=(100, 200, 50)), 1000, pinned=True, dt=0.002)
    felt = []
    for _ in range(26):
        sim.rate[:] = 0
        sim.step(np.zeros(4))
        felt.append(np.degrees(sim.rate) / 0.002)
    for sample in (felt[0], felt[-1]):
        assert sample.std(axis=0) == pytest.approx([100, 200, 50], rel=0.08)
    assert np.corrcoef(felt[0][:, 0], felt[-1][:, 0])[0, 1] == pytest.approx(np.exp(-1), abs=0.08)


def test_a_reset_holds_its_rotor_speeds_and_the_hover_throttle_hovers():
    conditions = having(**EFFECTS)
    airframe = conditions.airframe
    start = np.array([[airframe.hover_speed] * 4, [0.2, 0.7, 0.4, 0.5]])
    sim = simulator(conditions, 2, rotor_speed=start)
    assert sim.throttle[0] == pytest.approx([airframe.hover_throttle] * 4)
    assert np.abs(speeds_after(sim, sim.throttle.copy(), 100) - start).max() < 1e-12
    assert np.abs(sim.vel[0]).max() < 1e-9


@given(st.floats(0.3, 2), st.floats(0, 0.45), st.tuples(*[st.floats(0, 1)] * 4))
def test_throttle_for_is_the_inverse_of_steady_speed(curve, sag, throttle):
    airframe = replace(quiet_conditions().airframe, speed_curve=curve, battery_sag=sag)
    speed = dynamics.steady_speed(airframe, np.array([throttle]))
    assert dynamics.throttle_for(airframe, speed)[0] == pytest.approx(throttle, abs=1e-9)


@pytest.mark.parametrize("effects", [{}, EFFECTS], ids=["ideal", "real"])
def test_the_equations_predict_mujoco(effects):
    dt, rng = 1e-5, np.random.default_rng(0)
    speed, throttle = rng.random((2, 30, 4))
    sim = simulator(having(**effects | {"delay_s": 0}), 30, rotor_speed=speed, dt=dt)
    sim.quat[:] = quat = Rotation.random(30, rng=rng).as_quat()
    sim.rate[:] = rate = rng.normal(0, 10, (30, 3))
    sim.step(throttle)
    airframe, after = sim.airframe, dynamics.next_speed(sim.airframe, speed, throttle, dt)
    angular = dynamics.rotor_angular_acceleration(airframe, speed)
    angular += dynamics.rotor_reaction(airframe, (after - speed) / dt)
    angular += dynamics.gyroscopic_acceleration(airframe, rate, speed)
    assert sim.rotor_speed == pytest.approx(after, abs=1e-14)
    assert (sim.rate - rate) / dt == pytest.approx(angular, abs=0.2)
    assert sim.vel / dt == pytest.approx(dynamics.linear_acceleration(airframe, quat, speed))
    assert (sim.quat - quat) / dt == pytest.approx(dynamics.quat_derivative(quat, rate), abs=0.01)


def test_an_airframe_survives_saving_and_one_saved_without_the_effects_is_ideal():
    saved = quiet_conditions("five_inch").airframe.to_dict()
    assert Airframe.from_dict(saved).to_dict() == saved
    assert not Airframe.from_dict(saved).is_ideal
    old = ("name", "mass", "inertia", "rotor_pos", "wrench", "lag", "max_rpm")
    assert Airframe.from_dict({key: saved[key] for key in old}).is_ideal


def test_an_ideal_craft_flies_bit_for_bit_as_with_mujocos_own_filter():
    conditions = quiet_conditions("cruiser")
    sim, model = simulator(conditions), mjcf.parse(conditions.mjcf).compile()
    model.opt.timestep, model.opt.integrator = 0.001, mujoco.mjtIntegrator.mjINT_IMPLICITFAST
    model.actuator_plugin[:] = -1  # stock actuators, whose force is gain × speed
    data = mujoco.MjData(model)
    for throttle in np.random.default_rng(0).random((300, 4)):
        data.ctrl[:], model.actuator_gainprm[:, 0] = throttle, data.act
        sim.step(throttle), mujoco.mj_step(model, data)
    assert np.hstack([sim.pos, sim.quat, sim.rate])[0].tolist() == [*data.qpos, *data.qvel[3:]]


@pytest.mark.parametrize(
    ("name", "pinned", "dt", "gyro"),
    [
        ("racer", True, 0.001, [-0.5890278246982974, -1.655852885398419, -0.7213030931784388]),
        ("cruiser", False, 0.01, [0.7224512988048551, -1.4149762056710935, -0.08389319111048905]),
    ],
)
def test_the_studies_crafts_fly_as_in_format_1_with_the_same_random_draws(name, pinned, dt, gyro):
    conditions = replace(
        quiet_conditions(name, world="robust"), imu=Imu(**read_preset("imu", "study"))
    )
    sim = Simulator(conditions, 3, dt, pinned=pinned)
    sim.seed(0)
    for seed, (ids, speed) in enumerate([([0, 1, 2], 0.5), ([2], 0.4)]):
        sim.reset(np.array(ids), speed)
        for throttle in np.random.default_rng(seed).random((100, 3, 4)):
            sim.step(throttle)
    assert sim.gyro[2] == pytest.approx(gyro, rel=1e-12)


def test_the_gyro_filter_delays_the_gyro_by_its_time_constant():
    values = yaml.safe_load((ASSETS / "sheets/nf1.yaml").read_text()) | {"gyro_filter_s": 0.003}
    Path("a.xml").write_text(build(Sheet(**values)))
    sim = simulator(quiet_conditions("a.xml"), pinned=True)
    for tick in range(60):
        sim.rate[:, 0] = tick
        sim.read_gyro()
    assert sim.gyro[0, 0] == pytest.approx(59 - 3)


def test_a_weak_battery_and_other_rotors_change_yaw_as_they_should():
    def yaw_rate(ticks, **world):
        sim = simulator(quiet_conditions("five_inch", world=world), 200, True, rotor_speed=0.3)
        sim.calm()
        for _ in range(ticks):
            sim.step([0.6, 0.1, 0.1, 0.6])
        return sim.rate[:, 2]

    by_rotors = yaw_rate(8, rotor_inertia=1) / yaw_rate(8)  # at first it is all their reaction
    assert (by_rotors.min(), by_rotors.max()) == pytest.approx((0.5, 2), abs=0.05)
    by_battery = yaw_rate(8, battery=0.2) / yaw_rate(8)
    assert (by_battery.min(), by_battery.max()) == pytest.approx((0.8**0.79, 1), abs=0.01)
