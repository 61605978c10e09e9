"""The ways in that leave things out: a short sheet, and a stock MJCF with plain motors."""

from pathlib import Path

import mujoco
import numpy as np
import pytest
import yaml
from conftest import quiet_conditions, simulator
from test_airframes import described

from quad_mj.export.stock_mjcf import without_plugin

BUILDER = "mass_kg: 0.65\narm_m: 0.113\npropeller_diameter_m: 0.13\nmotor_kv: 1950\ncells: 6\n"
EFFECTS = {"rotor_inertia_kg_m2", "motor_lag_down_s", "speed_curve", "battery_sag", "delay_s"}
EFFECTS |= {"gyro_noise_deg_s", "rotor_drag_1_s"}
STOCK = """<mujoco model="camera drone">
  <compiler assetdir="assets"/>
  <option timestep="0.01" density="1.2"/>
  <default><motor ctrlrange="0 10"/><mesh scale="0.01 0.01 0.01"/></default>
  <asset>
    <texture type="2d" file="paint.png"/><material name="paint" texture="paint"/>
    <mesh file="shell.obj"/>
  </asset>
  <worldbody>
    <light mode="targetbodycom" target="drone" pos="0 0 2"/>
    <body name="drone" pos="0 0 0.2">
      <freejoint/><site name="imu"/>
      <geom type="mesh" mesh="shell" material="paint" mass="0.2"/>
      <geom type="box" size="0.12 0.15 0.02" mass="1"/>
      <site name="a" pos="-.15 -.2 .03"/><site name="b" pos="-.15 .2 .03"/>
      <site name="c" pos=".15 .2 .06"/><site name="d" pos=".15 -.2 .06"/>
    </body>
  </worldbody>
  <actuator>
    <motor name="a" site="a" gear="0 0 1 0 0 -.02"/><motor name="b" site="b" gear="0 0 1 0 0 .02"/>
    <motor name="c" site="c" gear="0 0 1 0 0 -.02"/><motor name="d" site="d" gear="0 0 1 0 0 .02"/>
  </actuator>
  <keyframe><key name="hover" ctrl="2.943 2.943 2.943 2.943"/></keyframe>
  <sensor><gyro site="imu"/><accelerometer site="imu"/></sensor>
</mujoco>"""
SHELL = "v 0 0 0\nv 5 0 0\nv 0 5 0\nv 0 0 5\nvt 0 0\nvt 1 0\nvt 0 1\n"
SHELL += "f 1/1 3/2 2/3\nf 1/1 2/2 4/3\nf 1/1 4/2 3/3\nf 2/1 3/2 4/3\n"


def saved(name, text):
    Path(name).write_text(text)
    return Path(name)


def estimates_in(printed):
    return yaml.safe_load("\n".join(line for line in printed.splitlines() if line[0] == " ")) or {}


def stock(text=STOCK):
    from matplotlib.image import imsave

    Path("assets").mkdir(exist_ok=True)
    imsave("assets/paint.png", np.zeros((2, 2)))
    saved("assets/shell.obj", SHELL)
    return saved("stock.xml", text)


def test_a_builders_sheet_gives_a_five_inch_and_prints_each_estimate(cli):
    printed = estimates_in(cli("airframe", saved("mine.yaml", BUILDER), "--out", "mine.xml"))
    basic = {"max_rpm", "max_thrust_n", "max_torque_n_m", "inertia_kg_m2", "motor_lag_s"}
    assert printed.keys() == basic | EFFECTS
    mine, real = quiet_conditions("mine.xml").airframe, quiet_conditions("five_inch").airframe
    for name in ("max_rpm", "hover_throttle", "motor_lag", "rotor_inertia", "inertia"):
        assert getattr(mine, name) == pytest.approx(getattr(real, name), rel=0.3)

    whole = saved("whole.yaml", BUILDER + yaml.safe_dump(printed))
    assert not estimates_in(cli("airframe", whole))
    for key, value in described(whole).to_dict().items():
        assert key == "name" or np.allclose(value, getattr(mine, key), rtol=0.01, atol=0)


def test_an_ideal_sheet_has_only_the_effects_that_it_names(cli):
    path = saved("mine.yaml", BUILDER.replace("cells: 6", "cells: 6S") + "ideal: true\n")
    assert not EFFECTS & estimates_in(cli("airframe", path)).keys()
    assert described(path).is_ideal
    late = described(saved("late.yaml", path.read_text() + "delay_s: 0.004"))
    assert (late.delay, late.speed_curve, late.battery_sag) == (0.004, 1, 0)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("battery_sag: 20", "battery sag of 20"),
        ("speed_curve: 79", "speed curve of 79"),
        ("delay_s: 5", "delay_s=5"),
        ("rotor_inertia_kg_m2: 5", "rotor inertia of 5"),
        ("motor_lag_down_s: 41", "milliseconds"),
        ("gyro_noise_deg_s: -1", "gyro_noise_deg_s=-1"),
        ("rough_air_deg_s2: [1, 2]", "rough_air_deg_s2"),
        ("max_thrust_n: 2", "battery sag of 0.2"),
    ],
)
def test_a_bad_value_is_refused_with_the_cause(refused, line, cause):
    assert cause in refused("airframe", saved("mine.yaml", BUILDER + line))


@pytest.mark.parametrize("key", ["cells", "motor_kv", "propeller_diameter_m", "mass_kg"])
def test_a_builder_is_told_what_is_missing(refused, key):
    text = "".join(line for line in BUILDER.splitlines(True) if not line.startswith(key))
    assert key in refused("airframe", saved("mine.yaml", text))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ('<gyro site="imu"/><accelerometer site="imu"/>', ""),
        ('ctrlrange="0 10"', 'ctrlrange="0 20" forcerange="0 10"'),
        ('<motor ctrlrange="0 10"/>', '<motor ctrlrange="-10 10"/>'),
    ],
)
def test_plain_motors_become_rotors_with_the_same_thrust_and_torque(cli, old, new):
    printed = estimates_in(cli("airframe", stock(STOCK.replace(old, new)), "--out", "mine.xml"))
    assert printed.keys() == {"propeller_diameter_m", "max_rpm", "motor_lag_s"} | EFFECTS
    Path("assets").rename("gone")
    conditions = quiet_conditions("mine.xml")
    airframe = conditions.airframe
    assert airframe.mass == pytest.approx(1.2)
    assert airframe.wrench[[0, 3]] == pytest.approx(np.array([[10] * 4, [-0.2, 0.2] * 2]))
    assert airframe.max_rpm[0] == pytest.approx(printed["max_rpm"], rel=0.01)
    assert (airframe.delay, np.degrees(airframe.gyro_noise)) == pytest.approx((0.005, 1))
    sim = simulator(conditions, rotor_speed=np.sqrt(airframe.mixer[:, 0] * 1.2 * 9.81))
    for _ in range(200):
        sim.step(sim.throttle)
    assert np.abs(np.hstack([sim.vel, sim.rate])).max() < 1e-8


def test_a_stock_motors_own_gain_and_lag_are_kept(cli):
    general = '<general ctrlrange="0 1" gainprm="8" dyntype="filter" dynprm="0.07"/>'
    text = STOCK.replace('<motor ctrlrange="0 10"/>', general).replace("<motor", "<general")
    assert "motor_lag_s" not in estimates_in(cli("airframe", stock(text), "--out", "mine.xml"))
    airframe = quiet_conditions("mine.xml").airframe
    assert (airframe.full_thrust, *airframe.lag) == pytest.approx([32] + [0.07] * 4)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (' ctrlrange="0 10"', "", "needs a ctrlrange"),
        ("0 0 -.02", "0 0 0", "a spin"),
        ('site="b" gear', 'site="a" gear', "site of its own"),
        ('<motor name="a"', '<position name="a"', "not plain"),
        ('site="a" gear="0 0 1 0 0 -', 'site="a" gear="0 0 1 0 0 +', "three rotors spin"),
        ("<freejoint/>", '<joint type="free" armature="0.1"/>', "armature"),
    ],
)
def test_a_stock_mjcf_that_is_no_quadrotor_is_refused(refused, old, new, cause):
    assert cause in refused("airframe", stock(STOCK.replace(old, new)), "--out", "mine.xml")
    assert not Path("mine.xml").exists()


def test_a_converted_craft_goes_back_to_stock_mujoco(cli):
    cli("airframe", stock(), "--out", "mine.xml")
    model = mujoco.MjModel.from_xml_string(without_plugin(quiet_conditions("mine.xml").mjcf))
    assert (model.nplugin, *model.actuator_gear[:, 2]) == (0, 10, 10, 10, 10)
    assert (model.opt.density, model.nkey) == (0, 0)
    assert model.actuator_delay.tolist() == [0.005] * 4
