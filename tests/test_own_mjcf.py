"""A user's MJCF is flown as plain MuJoCo reads it, or refused by name."""

from dataclasses import replace
from pathlib import Path

import mujoco
import numpy as np
import pytest
from conftest import quiet_conditions, simulator
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from quad_mj.common.errors import QuadError
from quad_mj.common.files import ASSETS
from quad_mj.sim.airframe import mjcf

RACER = (ASSETS / "airframes/racer.xml").read_text()
PLACES = np.array([[1, -1, 0.2], [-1, -1, 0.2], [-1, 1, 0.2], [1, 1, 0.2]]) * 0.08
PAYLOAD = 'type="box" size=".02 .03 .01" mass="0.2"'
REFERENCES = {
    "sensor": '<sensor><framepos objtype="body" objname="payload"/></sensor>',
    "geom sensor": '<sensor><framepos objtype="geom" objname="payload"/></sensor>',
    "camera": '<worldbody><camera pos="1 1 1" mode="targetbody" target="payload"/></worldbody>',
    "exclude": '<contact><exclude body1="quad" body2="payload"/></contact>',
    "pair": '<worldbody><geom name="floor" type="plane" size="1 1 1" pos="0 0 -1"/></worldbody>'
    '<contact><pair geom1="floor" geom2="payload"/></contact>',
    "scenery": '<worldbody><body mocap="true"><geom size="1"/></body></worldbody>',
    "air": '<option density="1.2" timestep="0.01" integrator="RK4"/>',
    "keyframe": '<keyframe><key ctrl="0.5 0.5 0.5 0.5"/></keyframe>',
    "aligned": '<compiler alignfree="true"/>',
    "fused": '<compiler fusestatic="true"/>',
}


def numbers(values):
    return " ".join(map(repr, np.ravel(values).tolist()))


def pose(pos, turn):
    return f'pos="{numbers(pos)}" quat="{numbers(turn.as_quat(scalar_first=True))}"'


def nested(element, pos, turn, wrappers):
    """An element at this pose in the craft, written inside turned frames and child bodies."""
    if not wrappers:
        return element.format(pose(pos, turn))
    (tag, offset, angles), *rest = wrappers
    outer = Rotation.from_rotvec(angles)
    inner = nested(element, outer.inv().apply(pos - np.array(offset)), outer.inv() * turn, rest)
    return f"<{tag} {pose(offset, outer)}>{inner}</{tag}>"


def craft(rotors=((),) * 4, payload=(), imu=(0, 0, 0), start=(0, 0, 0), align="auto", extras=()):
    level = Rotation.identity()
    sites = [
        nested(f'<site name="rotor{n}" {{}}/>', place, level, wrappers)
        for n, (place, wrappers) in enumerate(zip(PLACES, rotors, strict=True))
    ]
    load = f'<body name="payload" {{}}><geom name="payload" {PAYLOAD}/></body>'
    if not payload and not extras:
        load = f"<geom {{}} {PAYLOAD}/>"
    motors = [
        f'<plugin site="rotor{n}" instance="rotors" gear="0 0 6 0 0 {0.1 * (-1) ** n}"/>'
        for n in range(4)
    ]
    return f"""<mujoco>
      <extension><plugin plugin="quad_mj.rotor"><instance name="rotors"/></plugin></extension>
      <default>
        <general dyntype="filterexact" dynprm="0.03 0.05" user="20000 0.13 0.3 4e-6 0.8 0.2"/>
      </default>
      <worldbody><body name="quad" {pose(start, Rotation.from_rotvec(start))}>
        <freejoint align="{align}"/><geom type="box" size=".08 .07 .02" mass="0.5"/>
        <site name="imu" {pose([0.01, 0, 0.01], Rotation.from_rotvec(imu))}/>{"".join(sites)}
        {nested(load, np.array([0.03, 0.01, -0.04]), Rotation.from_rotvec([0, 0.3, 0.5]), payload)}
      </body></worldbody>
      <actuator>{"".join(motors)}</actuator>
      <sensor><gyro site="imu"/><accelerometer site="imu"/></sensor>
      {"".join(REFERENCES[name] for name in extras)}
    </mujoco>"""


def loaded(text):
    Path("mine.xml").write_text(text)
    return replace(quiet_conditions("mine.xml"), accelerometer=True)


def tumble(conditions):
    sim = simulator(conditions, rotor_speed=0.5)
    for _ in range(50):
        sim.step(np.array([0.9, 0.5, 0.3, 0.6]))
    return np.hstack([sim.vel, sim.rate, sim.rotor_speed, sim.read_accelerometer()])


def vectors(most):
    return st.tuples(*[st.integers(-10, 10).map(lambda k: k * most / 10)] * 3)


WRAPPERS = st.lists(
    st.tuples(st.sampled_from(["frame", "body"]), vectors(0.1), vectors(2)), max_size=2
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rotors=st.tuples(*[WRAPPERS] * 4),
    payload=WRAPPERS,
    imu=vectors(2),
    start=vectors(2),
    align=st.sampled_from(["auto", "true"]),
    extras=st.lists(st.sampled_from(sorted(REFERENCES)), unique=True, max_size=3),
)
def test_every_way_to_write_a_craft_gives_that_craft(**way):
    plain, mine = loaded(craft()), loaded(craft(**way))
    for key, value in plain.airframe.to_dict().items():
        if key != "name":
            found = getattr(mine.airframe, key)
            assert found == pytest.approx(np.array(value), abs=1e-4 * np.abs(value).max()), key
    assert tumble(mine) == pytest.approx(tumble(plain), abs=1e-3)


@pytest.mark.parametrize("extra", REFERENCES)
def test_a_body_that_something_refers_to_keeps_its_mass(extra):
    conditions = loaded(craft(extras=[extra]))
    sim = simulator(conditions, rotor_speed=0.5)
    sim.step(sim.throttle)
    assert conditions.airframe.mass == pytest.approx(0.7)
    assert sim.vel[0, 2] / 0.001 == pytest.approx(4 * 6 * 0.25 / 0.7 - 9.81, rel=1e-3)


def test_an_aligned_craft_keeps_the_axes_that_it_was_written_in():
    assert loaded(craft(align="true")).airframe.wrench[0] == pytest.approx([6] * 4)


@pytest.mark.filterwarnings("ignore:compiler attribute")
def test_a_total_mass_from_the_compiler_is_kept():
    text = RACER.replace("<extension>", '<compiler settotalmass="0.8"/><extension>')
    assert loaded(text).airframe.mass == pytest.approx(0.8, rel=1e-5)


def test_a_tumble_is_the_one_in_plain_mujoco():
    text = craft(payload=[("body", (0.1, 0, 0), (1, 0, 0))], extras=["sensor"])
    sim = simulator(loaded(text), rotor_speed=0.5, dt=1e-4)
    model = mujoco.MjModel.from_xml_string(text)
    model.opt.timestep, data = 1e-4, mujoco.MjData(model)
    data.act[:], data.ctrl[:] = 0.5, (0.9, 0.5, 0.3, 0.6)
    for _ in range(1000):
        sim.step(data.ctrl), mujoco.mj_step(model, data)
    assert sim.rate[0] == pytest.approx(data.qvel[3:], abs=5e-3) and abs(sim.rate).max() > 10


FREE, GENERAL, END = "<freejoint/>", "<general ", "</mujoco>"
TETHER = '<worldbody><site name="peg" pos="0 0 1"/></worldbody>'


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        ('ctrlrange="0 1"', 'ctrlrange="0.05 0.8"', "ctrlrange"),
        (GENERAL, GENERAL + 'forcerange="0 0.5" ', "forcerange"),
        (GENERAL, GENERAL + 'actrange="0.1 1" ', "actrange"),
        ('name="rotor1" site', 'name="rotor1" delay="0.01" nsample="5" site', "delay"),
        ('name="rotor1" site', 'name="rotor1" user="9000 0.1 0 0 0.8" site', "speed curve"),
        (FREE, '<joint type="free" armature="0.01"/>', "armature"),
        (FREE, '<joint type="free" damping="0.01"/>', "damping"),
        (FREE, '<joint type="free" frictionloss="0.01"/>', "frictionloss"),
        (FREE, '<joint type="free" stiffness="1"/>', "stiffness"),
        ('<body name="quad"', '<body name="quad" gravcomp="1"', "gravcomp"),
        (END, '<option gravity="0 0 -1.62"/>' + END, "gravity"),
        (END, '<option actuatorgroupdisable="0"/>' + END, "actuatorgroupdisable"),
        (END, '<option><flag gravity="disable"/></option>' + END, "gravity"),
        (END, '<equality><weld body1="quad"/></equality>' + END, "equality"),
        (
            END,
            f'{TETHER}<tendon><spatial range="0 1"><site site="peg"/><site site="imu"/></spatial>'
            f"</tendon>{END}",
            "tendon",
        ),
        ('<gyro name="gyro"', '<gyro name="gyro" cutoff="5"', "cutoff"),
        ('<gyro name="gyro"', '<gyro name="gyro" delay="0.01" nsample="5"', "gyro's delay"),
        ("<sensor>", TETHER + '<sensor><gyro site="peg"/>', "not on the craft"),
        (FREE, '<joint type="free" damping="0 0.1 0"/>', "damping"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(refused, old, new, name):
    Path("mine.xml").write_text(RACER.replace(old, new))
    assert name in refused("airframe", "mine.xml")


def test_limits_that_never_bind_are_no_obstacle():
    text = RACER.replace('ctrlrange="0 1"', 'forcerange="0 5" actrange="0 1"')
    assert tumble(loaded(text)) == pytest.approx(tumble(loaded(RACER)))


def test_a_difference_that_has_no_name_is_refused_too():
    # A plugin of MuJoCo's own, dressed as a rotor.
    impostor = RACER.replace("quad_mj.rotor", "mujoco.pid")
    with pytest.raises(QuadError, match="would differ from this file in plain MuJoCo"):
        loaded(impostor)


def test_a_saved_run_with_armature_still_opens_and_flies_with_it():
    saved = mjcf.shipped("racer").replace(
        '<joint type="free"', '<joint type="free" armature="0.01"'
    )
    sim = simulator(replace(quiet_conditions(), mjcf=saved), rotor_speed=np.array([0, 0, 1, 1]))
    sim.step(np.zeros(4))
    assert sim.rate[0, 0] / 0.001 == pytest.approx(2 * 5.39 * 0.0777817 / 0.011323, rel=1e-3)
