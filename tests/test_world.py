import numpy as np
import pytest
from conftest import quiet_conditions, simulator

from quad_mj.common.errors import QuadError
from quad_mj.sim.crafts import SHAPES

COUNT, HOVER = 2000, quiet_conditions().airframe.hover_throttle


def after_one_step(speeds=HOVER, **world):
    sim = simulator(quiet_conditions(world=world), COUNT, rotor_speed=np.array(speeds))
    sim.step(np.array(speeds))
    return sim


def spans(values, low, high):
    slack = 0.02 * (high - low)
    return low - 1e-6 <= values.min() < low + slack and high - slack < values.max() <= high + 1e-6


def test_mass_changes_the_climb():
    assert spans(9.81 / (after_one_step(mass=0.2).vel[:, 2] / 0.001 + 9.81), 0.8, 1.2)


def test_inertia_changes_the_turn():
    sim = after_one_step([0, 0, 1.0, 1.0], inertia=0.3)
    assert spans(0.001 * sim.airframe.authority[0] / sim.rate[:, 0], 0.7, 1.3)


def test_rotors_are_unequal():
    assert spans(
        (after_one_step([1.0, 0, 0, 0], rotor=0.1).vel[:, 2] / 0.001 + 9.81) * 0.5254 / 5.39,
        0.9,
        1.1 + 1e-3,
    )


def test_a_shifted_centre_of_gravity_is_a_lever_under_the_weight():
    sim = after_one_step(cog_m=0.005)
    lever = np.linalg.norm(sim.rate / 0.001 @ sim.airframe.inertia, axis=1) / (0.5254 * 9.81)
    assert lever.max() == pytest.approx(0.005, rel=0.01)


def test_lag_is_drawn():
    sim = simulator(quiet_conditions(world={"lag": 0.3}), COUNT)
    sim.step(np.ones(4))
    assert spans(-0.001 / np.log(1 - sim.rotor_speed[:, 0]), 0.021, 0.039)


def test_commands_arrive_whole_steps_late_and_until_then_the_rotors_hold():
    sim = simulator(quiet_conditions(world={"delay_s": 0.003}), COUNT, rotor_speed=0.4)
    held = np.zeros(COUNT, int)
    for _ in range(5):
        sim.step(np.ones(4))
        assert sim.rotor_speed.min() >= 0.4
        held += sim.rotor_speed[:, 0] == 0.4
    assert np.bincount(held) == pytest.approx([COUNT / 4] * 4, rel=0.15)


def test_gyro_bias_and_noise_are_drawn():
    assert spans(np.degrees(after_one_step(gyro_bias_deg_s=0.5).gyro), -0.5, 0.5)
    noise = np.degrees(after_one_step(gyro_noise_deg_s=0.3).gyro).std()
    assert noise == pytest.approx(0.3 / np.sqrt(3), rel=0.05)


def test_wind_pushes_downwind_and_gusts_reach_their_deviation():
    sim = after_one_step(drag=1, wind_m_s=5)
    wind = sim.crafts.wind
    assert ((sim.vel * wind).sum(axis=1) > 0).all()
    gusty = simulator(quiet_conditions(world={"drag": 1, "gust_m_s": 2}), 300, dt=0.01)
    for _ in range(400):
        gusty.turbulence.blow(0.01)
    assert gusty.turbulence.wind.std() == pytest.approx(2, rel=0.08)


def test_rotor_drag_brakes_a_hovering_craft_in_its_own_plane_only():
    sim = simulator(quiet_conditions(world={"rotor_drag_1_s": 0.5}), COUNT)
    sim.reset(np.arange(COUNT), sim.airframe.hover_speed)
    sim.vel[:] = 2, -1, 3
    sim.step(sim.throttle.copy())
    braking = (1 - sim.vel / (2, -1, 3)) / sim.dt
    assert spans(braking[:, 0], 0, 0.5) and braking[:, 1] == pytest.approx(braking[:, 0], abs=1e-3)
    assert abs(braking[:, 2]).max() < 1e-3 and not sim.rate.round(6).any()


def test_rotor_drag_moves_no_other_draw():
    plain, dragged = (after_one_step(mass=0.2, lag=0.3, rotor_drag_1_s=x).crafts[:] for x in (0, 1))
    assert dragged.rotor_drag.all()
    dragged.rotor_drag = 0
    assert (dragged.rows == plain.rows).all()


def test_wind_without_drag_is_refused_rather_than_ignored():
    with pytest.raises(QuadError, match=r"world\.drag"):
        quiet_conditions(world={"wind_m_s": 3})


def shared(count, dt=0.001, distinct=3, mass_factor=1, airframe="racer"):
    sim = simulator(quiet_conditions(airframe, world="robust"), count, dt=dt)
    sim.seed(4)
    nominal = sim.nominal(count)
    nominal.mass *= np.reshape(mass_factor, (-1, 1))
    sim.reset(np.arange(count), 0.4, nominal, distinct)
    return sim


def test_shared_crafts_depend_on_the_seed_alone():
    few, many = shared(3), shared(8, dt=0.0005)
    dealt = np.arange(8) % 3
    for name in SHAPES:
        slack = 0.00051 if name == "delay" else 0
        assert np.abs(getattr(many.crafts, name) - getattr(few.crafts, name)[dealt]).max() <= slack
    assert len(set(few.crafts.gyro_bias[:, 0])) == 3


def test_twins_keep_their_own_payloads():
    sim = shared(4, distinct=2, mass_factor=np.array([1, 1, 1.5, 2]))
    mass = sim.batch.expand("body_mass")[:, 1]
    assert mass[2:] / mass[:2] == pytest.approx([1.5, 2]) and mass[0] != mass[1]


def test_twins_meet_the_same_gusts_and_rough_air_in_a_batch_of_any_size():
    few, many = shared(3, airframe="five_inch"), shared(40, airframe="five_inch")
    for _ in range(300):
        few.step(np.full(4, 0.3)), many.step(np.full(4, 0.3))
    assert many.batch.state == pytest.approx(few.batch.state[np.arange(40) % 3], abs=1e-12)
    many.reset(np.arange(40), 0.4)
    assert len(set(many.turbulence.torque[:, 0])) == 40
