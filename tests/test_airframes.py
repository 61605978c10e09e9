import itertools
import struct
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import make_conditions, simulator
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull

from quad_mj.common.errors import QuadError
from quad_mj.common.files import ASSETS
from quad_mj.sim.airframe import mjcf, sheet
from quad_mj.tasks.rate import scaling

ROTORS = {"max_thrust_n": 5.0, "max_torque_n_m": 0.08, "max_rpm": 20000, "motor_lag_s": 0.03}
SHEET = {"mass_kg": 0.5, "arm_m": 0.1, "inertia_kg_m2": [0.001, 0.0015, 0.002], "ideal": True}
SHEET |= ROTORS
PLUS = [([0.1, 0], "cw"), ([0, 0.1], "ccw"), ([-0.1, 0], "cw"), ([0, -0.1], "ccw")]


def rotors(layout):
    return {
        "arm_m": None,
        "rotors": [{"position_m": place, "spin": spin} for place, spin in layout],
    }


def written(**changes):
    values = {key: value for key, value in (SHEET | changes).items() if value is not None}
    Path("mine.yaml").write_text(yaml.safe_dump(values))
    return Path("mine.yaml")


def converted(path):
    return sheet.convert(path)[0]


def described(path):
    return mjcf.describe(converted(path))


def test_the_command_prints_the_figures_and_writes_a_craft_that_hovers(cli, refused):
    printed = cli("airframe", written(), "--out", "mine.xml")
    assert all(
        figure in printed for figure in ("0.495", "4.08", "roll 707.1, pitch 471.4, yaw 80 ")
    )
    sim = simulator(make_conditions("mine.xml"), rotor_speed=np.sqrt(0.5 * 9.81 / 20))
    sim.step(sim.rotor_speed)
    assert np.abs(sim.vel).max() < 1e-12
    assert "--force" in refused("airframe", "mine.yaml", "--out", "mine.xml")


@pytest.mark.parametrize("path", sorted(ASSETS.glob("sheets/*.yaml")), ids=lambda path: path.stem)
def test_shipped_airframes_are_what_their_sheets_give(path):
    assert converted(path) == (ASSETS / "airframes" / f"{path.stem}.xml").read_text()


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=10)
@given(st.permutations(PLUS))
def test_rotors_keep_the_users_order_and_spins(layout):
    airframe = described(written(**rotors(layout)))
    expected = [(5, 5 * y, -5 * x, 0.08 if spin == "cw" else -0.08) for (x, y), spin in layout]
    assert pytest.approx(np.array(expected)) == airframe.wrench.T


def test_a_step_takes_longer_with_the_lag_and_with_the_root_of_a_weak_axis():
    def slowness(**changes):
        return scaling.rise_scale(described(written(**changes)))

    assert scaling.rise_scale(make_conditions("racer").airframe) == 1
    assert slowness(max_torque_n_m=0.2, motor_lag_s=0.09) == pytest.approx(3)
    assert slowness(max_torque_n_m=0.01) == pytest.approx(2 * slowness(max_torque_n_m=0.04))


def box_stl(path, sides, centre):
    corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3))) * sides
    faces = [corners[face] for face in ConvexHull(corners).simplices]
    faces = [face if np.linalg.det(face) > 0 else face[::-1] for face in faces]  # facing out
    rows = (struct.pack("<12fH", 0, 0, 0, *(face + centre).ravel(), 0) for face in faces)
    path.write_bytes(bytes(80) + struct.pack("<I", len(faces)) + b"".join(rows))


def test_parts_give_mass_and_inertia_and_an_stl_travels_inside_the_mjcf():
    box_stl(Path("pack.stl"), [80, 40, 20], centre=[10, 0, 0])
    parts = [{"mass_kg": 0.3, "stl": "pack.stl", "scale": 0.001}, {"mass_kg": 0.2, "sphere_m": 0.1}]
    text = converted(written(mass_kg=None, inertia_kg_m2=None, parts=parts))
    Path("pack.stl").unlink()
    airframe = mjcf.describe(text)
    box = 0.3 / 12 * np.array([0.04**2 + 0.02**2, 0.08**2 + 0.02**2, 0.08**2 + 0.04**2])
    apart = 0.3 * 0.2 / 0.5 * 0.01**2 * np.array([0, 1, 1])
    assert airframe.inertia == pytest.approx(np.diag(box + 0.4 * 0.2 * 0.05**2 + apart), abs=1e-8)
    assert airframe.rotor_pos[:, 0].mean() == pytest.approx(-0.006, abs=1e-6)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"max_thrust_n": 1.0}, "cannot hover"),
        ({"inertia_kg_m2": [0.001, 0.001, 0.003]}, "impossible"),
        ({"inertia_kg_m2": [10, 15, 20]}, "must be in kg m²"),
        ({"mass_kg": 500}, "grams"),
        ({"mass_kg": 18, "max_thrust_n": 0.15, "max_torque_n_m": 0.001}, "grams"),
        ({"max_thrust_n": 800}, "grams"),
        ({"arm_m": 110}, "millimetres"),
        ({"motor_lag_s": 30}, "milliseconds"),
        (rotors([(place, "cw") for place, _ in PLUS]), "rank 3"),
        (
            rotors(
                [
                    ([0.1, 0.1], "cw"),
                    ([0.1, -0.1], "cw"),
                    ([-0.1, 0.1], "ccw"),
                    ([-0.1, -0.1], "ccw"),
                ]
            ),
            "rank 3",
        ),
        (rotors(PLUS[:3]), "at least 4"),
        ({"mass_kg": "0,5"}, "decimal point"),
        ({"mass_g": 500}, "unknown key mass_g"),
        ({"max_rpm": None}, "max_rpm is missing"),
        ({"rotors": rotors(PLUS)["rotors"]}, "either arm_m or rotors"),
    ],
)
def test_a_sheet_that_cannot_fly_is_refused_with_the_cause(refused, changes, cause):
    assert cause in refused("airframe", written(**changes), "--out", "mine.xml")
    assert not Path("mine.xml").exists()


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n\r\n"),
        str.upper,
        lambda text: text.replace("0.001\n", "1e-3\n"),
        lambda text: text.replace(": ", ":\t"),
    ],
)
def test_a_sheet_as_people_type_it_gives_the_same_airframe(change):
    path = written()
    clean = converted(path)
    path.write_bytes(change(path.read_text()).encode())
    assert converted(path) == clean


def test_a_key_given_twice_is_refused():
    path = written()
    path.write_text(path.read_text() + "Mass_kg: 0.6\n")
    with pytest.raises(QuadError, match="mass_kg is given twice"):
        sheet.read(path)


def test_a_name_stays_text():
    assert described(written(name='"/><a & é')).name == '"/><a & é'


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (
            '<plugin name="rotor4" site="rotor4" instance="rotors" gear="0 0 5.39 0 0 0.5"/>',
            "",
            "it has 3",
        ),
        ('<gyro name="gyro" site="imu"/>', "", "no <gyro>"),
        ('<accelerometer name="accelerometer" site="imu"/>', "", "no <accelerometer>"),
        ("0 0 -0.5", "0 0 0.5", "rank 3"),
        ("<freejoint/>", "", "freejoint"),
        (' dyntype="filterexact"', "", "filterexact"),
        (' user="16000 0.133 0"', "", "MAX_RPM"),
        ("</worldbody>", "", "XML"),
    ],
)
def test_a_hand_written_mjcf_is_checked(refused, old, new, cause):
    Path("mine.xml").write_text((ASSETS / "airframes/racer.xml").read_text().replace(old, new))
    assert cause in refused("train", "airframe.mjcf=mine.xml")


def test_child_bodies_and_a_turned_start_change_nothing():
    text = (ASSETS / "airframes/racer.xml").read_text()
    text = text.replace('<body name="quad">', '<body name="quad" pos="1 2 3" euler="10 20 30">')
    arm = '<body pos="0.0777817 -0.0777817 0"><site name="rotor1" pos="0 0 0.024"/></body>'
    Path("mine.xml").write_text(
        text.replace('<site name="rotor1" pos="0.0777817 -0.0777817 0.024"/>', arm)
    )
    mine, stock = (
        simulator(make_conditions(name), rotor_speed=np.eye(4)[0]) for name in ("mine.xml", "racer")
    )
    mine.step(np.zeros(4)), stock.step(np.zeros(4))
    assert mine.batch.state == pytest.approx(stock.batch.state)
    assert mine.airframe.wrench == pytest.approx(stock.airframe.wrench)


@pytest.mark.parametrize("inertia", [1e-9, 3.3e-8, 1e-7])
def test_a_whoop_keeps_a_rotor_inertia_that_is_tiny_beside_its_rpm(tmp_path, inertia):
    whoop = {"mass_kg": 0.028, "arm_m": 0.031, "max_thrust_n": 0.3, "max_rpm": 64000}
    (path := tmp_path / "whoop.yaml").write_text(
        yaml.safe_dump(whoop | {"rotor_inertia_kg_m2": inertia})
    )
    (made := tmp_path / "whoop.xml").write_text(sheet.convert(path)[0])
    assert mjcf.describe(mjcf.load(made)).rotor_inertia == pytest.approx([inertia] * 4, 1e-5, 0)
