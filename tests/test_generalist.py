"""The generalist: its range, its motors, what it is told, and what a real craft asks of it."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import make_conditions, quiet_conditions
from hypothesis import given
from hypothesis import strategies as st

import quad_mj
from quad_mj import Crafts, Mission, QuadError, TrackFleet, fly
from quad_mj.common.files import ASSETS
from quad_mj.control.installing import installed, lateness_of, told
from quad_mj.control.policies import generalist
from quad_mj.saved import storage
from quad_mj.sim import GRAVITY
from quad_mj.sim.airframe import mjcf, sheet
from quad_mj.sim.arrays import euler_angles
from quad_mj.sim.craft_range import RANGE, draw_crafts
from quad_mj.tasks.track import generalist_benchmark
from quad_mj.tasks.track.families import eight
from quad_mj.tasks.track.missions import HOVER
from quad_mj.tasks.track.trajectories import along

NAME = "track/generalist"
STOCK = sorted(path.stem for path in (ASSETS / "airframes").glob("*.xml"))
SQUARE = {"mass_kg": 0.6, "inertia_kg_m2": (2e-3, 2e-3, 3.6e-3), "max_thrust_n": 7, "max_rpm": 25e3}
THROWN = Mission(HOVER, 0, 3, yaw=0, attitude=(2.5, 0.3, 1), rate=(2, -3, 1), velocity=(1, 0, 1))


def built(degrees=(-45, -135, 135, 45), spins=("ccw", "cw", "ccw", "cw"), **changes):
    places = 0.12 * np.exp(1j * np.radians(degrees))
    rotors = [
        {"position_m": (z.real, z.imag), "spin": s} for z, s in zip(places, spins, strict=True)
    ]
    return sheet.build(sheet.Sheet(name="mine", rotors=rotors, **SQUARE | changes))


def flown(missions, conditions, signals=("pos", "ref_pos"), name=NAME, **keys):
    controller = installed(quad_mj.load_controller(name, **keys).controller, conditions.airframe)
    fleet = TrackFleet.on(missions, controller, conditions, max_tilt_deg=180)
    return fly(fleet, controller, signals)


def distances(flight):
    return np.linalg.norm(flight["pos"] - flight["ref_pos"], axis=2)


@pytest.mark.parametrize("name", [NAME, f"{NAME}_reactive"])
@pytest.mark.parametrize("airframe", STOCK)
def test_it_catches_every_stock_airframe(name, airframe):
    thrown = replace(THROWN, end_s=5)
    assert distances(flown([thrown], make_conditions(airframe), name=name))[-1] < 0.05


@pytest.mark.parametrize("name", [NAME, f"{NAME}_reactive"])
def test_it_keeps_its_place_and_heading_in_a_long_hover_with_nothing_to_learn_from(name):
    crafts = generalist_benchmark.airframes()[generalist_benchmark.UNSEEN.stop :]
    hovers = [Mission(HOVER, 0, 45, yaw=0, offset=(0.1, 0, 0), airframe=x) for x in crafts]
    controller = quad_mj.load_controller(name).controller
    fleet = generalist_benchmark.fleet_on(hovers, controller, quiet_conditions())
    flight = fly(fleet, controller, ["distance", "quat"], period=1)
    assert flight["distance"][5:].max() < 0.02
    assert np.degrees(abs(euler_angles(flight["quat"][5:]))).max() < 10
    assert (abs(controller.architecture.state.trim) < 0.9 * generalist.MOST_TRIM).all()


def test_their_inputs_are_as_the_manual_says():
    bare = {"pos", "vel", "quat", "gyro", "ref_pos", "ref_vel", "ref_yaw"}
    assert {*quad_mj.load_controller(f"{NAME}_reactive").inputs} == bare
    assert {*quad_mj.load_controller(NAME).inputs} == bare | {"accel", "ref_acc", "ref_ahead"}


def test_the_reactive_one_sees_only_its_errors():
    rng, throttles = np.random.default_rng(0), []
    errors = rng.normal(0, 0.1, (20, 3, 1, 3))
    for moved in np.zeros((20, 2, 1, 3)), rng.normal(0, 3, (20, 2, 1, 3)):
        control = quad_mj.load_controller(f"{NAME}_reactive")
        for (pos, vel, gyro), (ref_pos, ref_vel) in zip(errors, moved, strict=True):
            motion = {"pos": ref_pos + pos, "vel": ref_vel + vel, "quat": [[1, 0, 0, 0]]}
            last = control(**motion, gyro=gyro, ref_pos=ref_pos, ref_vel=ref_vel, ref_yaw=[0])
        throttles.append(last)
    assert throttles[0] == pytest.approx(throttles[1], abs=1e-4)


@pytest.mark.parametrize(
    ("degrees", "spins", "turn_deg"),
    [
        ((135, -45, 45, -135), ("ccw", "ccw", "cw", "cw"), 0),  # another order
        ((-45, -135, 135, 45), ("cw", "ccw", "cw", "ccw"), -90),  # other spins
        ((0, -90, 180, 90), ("cw", "ccw", "cw", "ccw"), -45),  # a + frame
    ],
)
def test_any_layout_flies_as_the_default_one_does(degrees, spins, turn_deg):
    """A craft that is the same but for where its nose is takes the same way through the air."""
    usual, turn = quiet_conditions(), np.radians(turn_deg)
    start = Mission(HOVER, 0, 1, yaw=0, offset=(0.3, -0.2, 0.1), velocity=(0, 1, 0))
    expected = flown([start], replace(usual, mjcf=built(gyro_noise_deg_s=0)))["pos"]
    other = replace(usual, mjcf=built(degrees, spins, gyro_noise_deg_s=0))
    found = flown([replace(start, yaw=-turn, attitude=(0, 0, -turn))], other)["pos"]
    assert found == pytest.approx(expected, abs=1e-4)


@given(st.floats(20, 70), st.permutations(range(4)), st.booleans())
def test_the_motors_of_any_x_frame_turn_it_the_right_way(angle, order, is_out):
    craft, order = mjcf.describe(mjcf.shipped("cruiser")), list(order)
    x, y = np.sign(craft.rotor_pos[:, :2]).T * [
        [np.cos(np.radians(angle))],
        [np.sin(np.radians(angle))],
    ]
    wrench = np.array([np.ones(4), y, -x, craft.wrench[3] * (-1 if is_out else 1)])[:, order]
    craft = replace(craft, rotor_pos=np.column_stack([x, y, 0 * x])[order], wrench=wrench)
    axes, signs = generalist.as_default_layout(craft)
    assert np.sign((axes @ wrench[1:] @ signs).round(9)) == pytest.approx(np.eye(3))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"max_thrust_n": 2.9}, r"thrust to weight is 1\.38, and must be 1\.6 to 12"),
        ({"motor_lag_s": 0.2}, r"motor lag in s is 0\.2,"),
        ({"delay_s": 0.03}, r"delay and gyro filter in s is 0\.03,"),
    ],
)
def test_a_craft_outside_its_range_is_refused_with_the_number(tmp_path, changes, words):
    (file := tmp_path / "mine.xml").write_text(built(**changes))
    with pytest.raises(QuadError, match=words):
        quad_mj.evaluate(NAME, airframe=file)
    with pytest.raises(QuadError, match=words):
        quad_mj.load_controller(NAME, airframe=file)


def test_the_drawn_crafts_fill_the_range():
    layout = mjcf.describe(mjcf.shipped("five_inch"))
    crafts = draw_crafts(np.random.default_rng(0), 2000, layout)
    lift = (1 - crafts.battery_sag) ** (2 * crafts.speed_curve) / crafts.hover_speed**2
    authority = abs(crafts.wrench[:, 1:]).sum(axis=2) / 2 / crafts.inertia.diagonal(0, 1, 2)
    tilt = np.sqrt(authority[:, 0] * authority[:, 1])
    for name, drawn in {
        "thrust to weight": lift,
        "roll or pitch authority in rad/s²": tilt,
        "yaw's share of that authority": authority[:, 2] / tilt,
        "motor lag in s": crafts.lag,
        "speed curve": crafts.speed_curve,
    }.items():
        assert (drawn.min(), drawn.max()) == pytest.approx(RANGE[name], rel=0.1)
    own = Crafts.of([layout])
    assert (np.sign(crafts.wrench) == np.sign(own.wrench)).all()
    assert (crafts.rotor_momentum * own.rotor_momentum >= 0).all()


@pytest.mark.parametrize("name", [NAME, "track/bptt", "track/geometric"])
def test_being_told_the_lateness_removes_its_error(name):
    conditions = make_conditions("cruiser", world={"estimate_delay_s": 0.02})
    errors = []
    for lateness_s in None, 0.02:
        controller = quad_mj.load_controller(name, lateness_s=lateness_s).controller
        fleet = TrackFleet.on([along(eight(5.5), 6)], controller, conditions)
        (craft := fleet.craft[:]).lateness = 0.02
        fleet.sim.change(np.arange(1), craft)
        errors.append(distances(fly(fleet, controller, ("pos", "ref_pos")))[200:].mean())
    assert errors[1] < 0.6 * errors[0]


def test_an_evaluation_keeps_what_its_controller_was_told():
    keys = {"trajectory": "eight", "threads": 1}
    by_key = quad_mj.evaluate(NAME, lateness_s="0.02", **keys)
    loaded = quad_mj.evaluate(quad_mj.load_controller(NAME, lateness_s=0.02), **keys)
    assert by_key.label == "generalist told 0.02 s"
    assert by_key.metrics == loaded.metrics != quad_mj.evaluate(NAME, **keys).metrics


@pytest.mark.parametrize("lateness_s", [-0.01, 0.1, 20, np.nan, "soon"])
def test_an_impossible_lateness_is_refused(lateness_s):
    with pytest.raises(QuadError, match="lateness_s="):
        quad_mj.load_controller(NAME, lateness_s=lateness_s)


def test_a_controller_for_one_craft_is_not_taken_for_a_generalist():
    assert quad_mj.load_controller("track/bptt", airframe="cruiser").airframe.name == "cruiser"
    with pytest.raises(QuadError, match="made for cruiser: train it on crazyflie"):
        quad_mj.load_controller("track/bptt", airframe="crazyflie")
    with pytest.raises(QuadError, match="track/geometric is made for one craft"):
        quad_mj.evaluate(NAME, beside=["track/geometric"])


def test_the_keys_of_an_evaluation_choose_its_benchmark():
    loaded = quad_mj.evaluate(quad_mj.load_controller(NAME, airframe="five_inch"))
    assert loaded.title == "track benchmark on five_inch"
    assert quad_mj.evaluate(NAME, task="generalist").title == quad_mj.evaluate(NAME).title
    with pytest.raises(QuadError, match="worlds of its own: drop world"):
        quad_mj.evaluate(NAME, task="generalist", world="robust")


def test_the_benchmark_maps_the_motors_of_one_that_was_trained_for_another_layout():
    usual = quad_mj.evaluate(NAME, threads=1)
    other = quad_mj.load_controller(NAME, airframe="five_inch").controller
    assert not usual.benchmark.per_craft(other, usual.conditions, "perfect")["crashes"].any()


def test_a_specialist_is_judged_on_its_path_and_keeps_the_weights_that_it_started_from(tmp_path):
    words = "experiment=specialist", "airframe=nf1", "trajectory=eight", "agent.envs=16"
    run = quad_mj.train(*words, steps=16_000, out=tmp_path / "run")
    assert quad_mj.evaluate(run).title == "track of eight on nf1, world=robust"
    start = storage.load(run.path / "start.json").policy
    assert start.to_dict() == quad_mj.load_controller(NAME).controller.policy.to_dict()
    assert run.metrics["distance_m"] < 0.02


def test_a_baseline_states_the_lateness_that_it_was_tuned_to():
    controller = quad_mj.load_controller("track/geometric_robust").controller
    assert lateness_of(controller) == controller.gains["lateness_s"] > 0


def test_only_some_controllers_can_be_told():
    with pytest.raises(QuadError, match="lateness_s is for a free-flight controller"):
        quad_mj.load_controller("rate/pid", lateness_s=0.01)
    first = quad_mj.load_controller(NAME).controller
    assert (told(first, 0.01).architecture.lateness_s, first.architecture.lateness_s) == (0.01, 0)


def test_the_floor_holds_a_craft_and_its_accelerometer_feels_that():
    class Off:
        dt, inputs, preview_s = 0.01, ("accel",), ()

    dropped = Mission(HOVER, offset=(0, 0, 0.2), rotor_speed=(0,) * 4, floor=0)
    fleet = TrackFleet.on([dropped], Off, quiet_conditions("cruiser"))
    for _ in range(40):
        fleet.step(np.zeros((1, 4)))
    assert np.hstack([fleet.pos, fleet.vel, fleet.accel])[0] == pytest.approx([0] * 8 + [GRAVITY])


@pytest.mark.parametrize("airframe", STOCK)
def test_it_takes_off_as_well_after_a_long_wait_on_the_ground(airframe):
    """It stands 5 cm aside and is asked for 10 cm below the floor, so its errors never go."""

    def hop(wait_s):
        def path(t):
            return np.outer(
                1.1 * np.sin(np.pi * np.clip((t - wait_s) / 5, 0, 1)) ** 2 - 0.1, (0, 0, 1)
            )

        start = {"offset": (0.05, 0, 0.1), "attitude": (0, 0, 0.1), "rotor_speed": (0,) * 4}
        return Mission(path, 40, wait_s + 7, yaw=0, floor=0, **start)

    flight = flown([hop(1), hop(20)], make_conditions(airframe), ("pos", "ref_pos", "quat"))
    for craft, start in enumerate((100, 2000)):
        assert (flight["pos"][:start, craft, 2] < 0.02).all()
        assert distances(flight)[start + 50 : start + 450, craft].max() < 0.25
        assert flight["quat"][:, craft, 0].min() > np.cos(np.radians(25) / 2)
        assert (flight["pos"][start + 550 : start + 700, craft, 2] < 0.005).all()


@pytest.mark.parametrize("airframe", STOCK)
def test_a_far_target_is_approached_at_a_bounded_speed(airframe):
    starts = [(30, 0, 0), (0, 0, 30), (0, 0, -30), (-1000, 1000, 0)]
    missions = [Mission(HOVER, 0, 25, yaw=0, offset=start) for start in starts]
    flight = flown(missions, make_conditions(airframe), ("pos", "ref_pos", "vel"))
    assert np.linalg.norm(flight["vel"], axis=2).max() < 6
    assert (distances(flight)[-1, :3] < 0.02).all()
