import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from conftest import make_conditions, quiet_conditions, simulator
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.optimize import lsq_linear

import quad_mj
from quad_mj.control.allocation import tilt_first
from quad_mj.control.classical.geometric import Geometric, GeometricPreview
from quad_mj.control.classical.indi import Indi
from quad_mj.control.classical.mpc import Mpc
from quad_mj.control.classical.real_time_iteration import (
    BATCH,
    Outcome,
    RealTimeIteration,
    runge_kutta,
)
from quad_mj.control.disturbances import carried_forward
from quad_mj.control.inputs import Inputs
from quad_mj.control.policies.learned import LearnedController
from quad_mj.runs.config import default
from quad_mj.runs.run import Run
from quad_mj.runs.settings import Settings
from quad_mj.sim import dynamics
from quad_mj.sim.airframe.nominal import GRAVITY
from quad_mj.sim.conditions import Conditions, World
from quad_mj.tasks.fleet import fly
from quad_mj.tasks.rate.benchmark import PulseBenchmark
from quad_mj.tasks.track import families, searches
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import HOVER, Mission
from quad_mj.tasks.track.trajectories import along
from quad_mj.training import baselines

TRACKERS = [Geometric, GeometricPreview, Indi, Mpc]
FIVE_INCH = make_conditions("five_inch").airframe


def guessed(kind, airframe, **gains):
    controller = kind(airframe, kind.first_guess(airframe) | gains)
    return replace(controller, multiple_shooting=True) if kind is Mpc else controller


def circle(t):
    """At 4 m/s²."""
    return np.stack([np.cos(2 * t), np.sin(2 * t), np.zeros_like(t)], axis=-1)


def on(path, seconds, **more):
    return Mission(path, stop_s=10, start_s=1, end_s=1 + seconds, yaw=0, **more)


def distances(controller, conditions, *missions):
    fleet = TrackFleet.on(missions, controller, conditions, max_tilt_deg=controller.max_tilt_deg)
    flight = fly(fleet, controller, ("distance",), period=0.01)
    assert not fleet.crashed.any()
    return flight["distance"]


@pytest.mark.parametrize("kind", TRACKERS)
def test_at_rest_on_the_reference_real_rotors_get_the_hover_command(kind):
    controller = guessed(kind, FIVE_INCH)
    fleet = TrackFleet.on([Mission(HOVER, yaw=0)], controller, quiet_conditions("five_inch"))
    inputs = fleet.inputs() | {"gyro": np.zeros((1, 3)), "accel": np.array([[0, 0, GRAVITY]])}
    controller.reset(1)
    assert controller(**inputs) == pytest.approx(np.full((1, 4), FIVE_INCH.hover_throttle), 1e-5)
    assert abs(FIVE_INCH.hover_throttle - FIVE_INCH.hover_speed) > 0.05


@pytest.mark.parametrize("airframe", ["racer", "crazyflie", "five_inch"])
@pytest.mark.parametrize("kind", TRACKERS)
def test_the_first_guess_flies_any_airframe(kind, airframe):
    conditions = make_conditions(airframe)
    controller, stop = guessed(kind, conditions.airframe), replace(on(circle, 4), stop_s=1.8)
    flown = distances(controller, conditions, on(circle, 4, mass_factor=1.15), stop)
    assert flown[-50:].max() < 0.03


def test_the_tuned_cascade_follows_a_path_on_slow_motors():
    conditions, task = make_conditions("crazyflie"), Settings(default("task=track")).task
    pid = baselines.Baselines(task, conditions).controller("pid_tuned")
    fleet = TrackFleet.on([along(families.eight(5.5))], pid, conditions)
    assert fly(fleet, pid, ["distance"])["distance"].mean() < 0.15


def test_with_an_exact_model_flatness_alone_follows_a_circle():
    conditions = quiet_conditions("cruiser")
    controller = guessed(Geometric, conditions.airframe)
    assert distances(controller, conditions, on(circle, 4))[-50:].max() < 2e-3


@pytest.mark.parametrize("kind", TRACKERS)
def test_without_a_limit_on_tilt_they_fly_a_loop_and_turn_upright(kind):
    controller = replace(guessed(kind, FIVE_INCH), max_tilt_deg=180)
    loop = Mission(families.Loop(), start_s=4.5, end_s=7, yaw=0)
    inverted = Mission(HOVER, end_s=2.5, yaw=0, attitude=(np.pi, 0, 0), rate=(0, 1, 3))
    flown = distances(controller, make_conditions("five_inch"), loop, inverted)
    assert flown[100:, 0].max() < 0.03 and flown[-1, 1] < 0.05


@pytest.mark.parametrize("kind", TRACKERS)
def test_a_search_follows_the_tasks_tilt_and_knows_the_worlds_mean_drag(kind):
    conditions = replace(make_conditions("five_inch"), world=World(rotor_drag_1_s=0.5))
    for words, tilt in (([], 90), (["task.max_tilt_deg=45"], 45), (["trajectory=loop"], 180)):
        search = searches.search(kind, Settings(default("task=track", *words)).task, conditions)
        made = search.controller(search.first_guess)
        assert (made.max_tilt_deg, made.gains["drag"]) == (tilt, 0.25)


@pytest.mark.parametrize("kind", [Geometric, Indi, Mpc])
def test_a_known_rotor_drag_costs_no_accuracy(kind):
    conditions = quiet_conditions("cruiser")
    frame = conditions.airframe

    def drag_of_one(crafts):
        crafts.rotor_drag[:] = frame.mass / (4 * frame.hover_speed)

    mission = on(circle, 3, change=drag_of_one)
    told, untold = distances(guessed(kind, frame, drag=[1, 0]), conditions, mission, mission)[
        -50:
    ].T
    assert told.max() < min(4e-3, untold.max() / 2)


def test_a_controller_saved_without_the_later_settings_flies_as_it_did():
    saved = Run.find("track/indi").controller()
    assert (saved.max_tilt_deg, saved.gains["drag"], saved.gains["anticipation"]) == (90, 0, 0)


def test_indi_tells_a_payload_from_a_push():
    conditions = quiet_conditions("cruiser")
    controller = guessed(Indi, conditions.airframe)
    pushed = on(circle, 4, push=(0, 0.01, 0), push_s=(0, 10))
    distances(controller, conditions, on(circle, 4, mass_factor=1.25), pushed)
    found = controller.disturbances
    assert found.lift[:, 0] == pytest.approx([1 / 1.25, 1], abs=0.005)
    assert found.state.linear == pytest.approx(
        np.array([[0, 0, 0], [0, 0.01 * GRAVITY, 0]]), abs=0.03
    )
    assert found.state.angular == pytest.approx(np.zeros((2, 3)), abs=0.05)


def test_mpc_finds_that_the_craft_is_harder_to_turn_than_it_was_told():
    conditions = quiet_conditions("cruiser")
    told = replace(conditions.airframe, inertia=conditions.airframe.inertia / [1.3, 0.8, 1])
    controller = guessed(Mpc, told)
    distances(controller, conditions, on(families.zigzag(np.random.default_rng(0)), 3))
    assert controller.disturbances.agility[0] == pytest.approx([1 / 1.3, 1 / 0.8, 1], rel=0.05)


def test_a_late_state_is_carried_forward():
    zero, late = np.zeros((1, 3)), 0.02
    falling = Inputs(pos=zero, vel=np.array([[2.0, 0, 0]]), quat=np.eye(4)[:1], gyro=np.eye(3)[2:])
    now = carried_forward(falling, zero, np.array([[late]]))
    assert now.pos[0] == pytest.approx([2 * late, 0, -GRAVITY * late**2 / 2])
    assert now.vel[0] == pytest.approx([2, 0, -GRAVITY * late])
    assert now.quat[0] == pytest.approx([np.cos(late / 2), 0, 0, np.sin(late / 2)], abs=1e-6)


@given(
    st.lists(st.floats(0.02, 0.98), min_size=4, max_size=4), st.floats(-50, 50), st.floats(-1, 1)
)
@example([0.55, 0.6, 0.75, 0.7], 0, 0)
def test_tilt_first_keeps_roll_and_pitch_whatever_else_is_asked(shares, more_thrust, more_yaw):
    possible = FIVE_INCH.top_speed * np.array([shares])
    wrench = possible**2 @ FIVE_INCH.wrench.T
    if max(shares) < 0.8 and min(shares) > 0.5:  # there is room, with the yaw or without it
        assert tilt_first(FIVE_INCH, wrench[:, 0], wrench[:, 1:]) == pytest.approx(possible)

    asked = wrench + np.array([more_thrust, 0, 0, more_yaw])
    speed = tilt_first(FIVE_INCH, asked[:, 0], asked[:, 1:])
    assert (speed**2 @ FIVE_INCH.wrench.T)[:, 1:3] == pytest.approx(wrench[:, 1:3], abs=1e-9)
    assert dynamics.throttle_for(FIVE_INCH, speed).max() <= 1 + 1e-9


@pytest.mark.parametrize("multiple_shooting", [False, True])
def test_one_iteration_solves_a_bounded_linear_problem(multiple_shooting):
    """A double integrator, against SciPy, for more problems than one batch holds."""
    rng, stages, h = np.random.default_rng(0), 6, 0.2

    def stage(state, push, p, integrate):
        after = integrate(lambda x, _: np.hstack([x[:, 1:], push]), state, h)
        return Outcome(after, [(2.0, after[:, :1] - p.goal), (0.1, push)])

    start, goal = rng.normal(size=(BATCH + 2, 2)), rng.normal(size=(BATCH + 2, stages, 1))
    solver = RealTimeIteration(stage, trust=np.full(2, np.inf))
    nodes = np.hstack([start[:, None], rng.normal(size=(BATCH + 2, stages - 1, 2))])  # any guess
    state = nodes if multiple_shooting else start
    plans, ends = solver.improved(state, np.zeros_like(goal), {"goal": goal}, (-3, 5), np.zeros(1))

    step = np.arange(stages)
    moves = np.tril(h * h * (step[:, None] - step + 0.5))
    for plan, (pos, vel), aim in zip(plans[..., 0], start, goal[..., 0], strict=True):
        missed = np.append(2 * (aim - pos - vel * h * (step + 1)), np.zeros(stages))
        best = lsq_linear(np.vstack([2 * moves, 0.1 * np.eye(stages)]), missed, (-3, 5), "bvls")
        assert plan == pytest.approx(best.x, abs=1e-5)
    assert ends[..., 1] == pytest.approx(start[:, 1:] + h * plans[..., 0].cumsum(axis=1), abs=1e-5)
    assert (plans == 5).any() and (np.abs(plans) < 3).any()


def test_the_model_of_mpc_predicts_mujoco():
    conditions = quiet_conditions("cruiser")
    frame, target = conditions.airframe, np.array([[0.9, 0.5, 0.4, 0.7]])
    sim = simulator(conditions, rotor_speed=frame.hover_speed, dt=1e-4)
    sim.vel[:], sim.rate[:] = (1, -2, 0.5), (1, 2, -1)

    def state():
        return np.hstack([sim.pos, sim.vel, sim.quat, sim.rate, sim.rotor_speed])

    calm = Inputs(span_s=0.05, linear=0.0, angular=0.0, lift=1.0, agility=1.0, drag=0.0)
    predicted = guessed(Mpc, frame).flown(state(), target, calm, runge_kutta)
    for _ in range(500):
        sim.step(target)
    assert predicted == pytest.approx(state(), abs=3e-3)


@pytest.mark.parametrize("kind", [GeometricPreview, Mpc])
def test_a_preview_turns_before_a_corner_and_so_stays_far_closer(kind):
    conditions, corner = make_conditions("cruiser"), on(families.star(1.0), 2)
    with_preview, without = (
        distances(guessed(each, conditions.airframe), conditions, corner).max()
        for each in (kind, Indi)
    )
    assert with_preview < 0.12 < 0.3 < without


@pytest.mark.parametrize("kind", TRACKERS)
def test_each_craft_flies_its_own_gains(kind):
    conditions, mission = quiet_conditions("cruiser"), on(circle, 0.3, offset=(0.1, 0, 0))
    gain = kind.first_guess(conditions.airframe)["velocity"]
    both = guessed(kind, conditions.airframe, velocity=[gain, 3 * gain])
    first, second = distances(both, conditions, mission, mission).T
    alone = distances(guessed(kind, conditions.airframe, velocity=3 * gain), conditions, mission)
    assert second == pytest.approx(alone[:, 0], abs=1e-9)
    assert np.abs(first - second).max() > 1e-4


def test_linear_is_the_learned_controller_with_one_layer():
    linear, conditions = Run.find("rate/linear").controller(), make_conditions()
    ppo = Run.find("rate/ppo_penalty").controller()
    layer = LearnedController(
        ppo.architecture, lambda seen: np.clip(seen.reshape(-1, 4, 8) @ linear.weights, -1, 1)
    )
    ours, theirs = (PulseBenchmark().record(each, conditions) for each in (linear, layer))
    assert ours["throttle"] == pytest.approx(theirs["throttle"], abs=1e-9)


@pytest.mark.parametrize(
    ("name", "most"),
    [
        ("rate/linear", {"mae_deg_s": 0.575, "chatter": 0.006}),
        ("spiral/geometric", {"rmse_m": 0.015, "crashes": 0, "benchmark_crashes": 0}),
        ("track/indi", {"smooth_m": 0.005, "crashes": 0}),
        ("track/geometric_preview", {"zigzag_m": 0.0196, "smooth_m": 0.005, "crashes": 0}),
        ("track/mpc_agile", {"loop_m": 0.01, "crashes": 0}),
        ("track/mpc_agile_robust", {"loop_m": 0.05, "loops_lost": 0, "throws_lost": 0}),
        ("track/mpc", {"zigzag_m": 0.025, "crashes": 0}),
    ],
)
def test_the_shipped_ones_are_strong(name, most):
    found = Run.find(name).metrics
    assert all(found[key] <= limit for key, limit in most.items()), found


def test_indi_follows_smooth_paths_with_a_payload():
    found = quad_mj.evaluate("track/indi", trajectory="smooth", payload=0.15, threads=1).metrics
    assert found["distance_m"] <= 0.005


@pytest.mark.parametrize(
    ("name", "has"),
    [
        ("track/mpc", "preview, rotor speeds, model"),
        ("track/geometric_preview", "preview, model"),
        ("track/indi", "rotor speeds, model"),
        ("track/pid_tuned", "none"),
        ("rate/linear", ""),
    ],
)
def test_a_run_says_what_its_controller_is_given(name, has):
    run = Run.find(name)
    assert baselines.given(run.controller()) == run.result.get("given", "") == has


@pytest.mark.parametrize("world", ["perfect", "robust"])
@pytest.mark.parametrize("words", ["task=track", "experiment=agile"])
def test_the_usual_tables_wait_for_no_tuning(words, world):
    settings = Settings(default(words, f"world={world}"))
    conditions = Conditions(settings.airframe.read(), settings.imu, settings.world)
    made = baselines.Baselines(settings.task, conditions)
    assert all(map(made.shipped, settings.task.benchmark().baselines))


def test_mpc_is_not_exported(refused):
    assert "Mpc cannot be exported" in refused("export", "track/mpc", "--format", "c", "--out", "c")


@pytest.mark.parametrize("fault", [{"tilt": "high"}, {"tilt": None}, {"tlit": 1.0}])
def test_a_saved_controller_with_a_bad_gain_is_refused(fault, tmp_path):
    file = shutil.copytree(Run.find("track/geometric").path, tmp_path / "run") / "controller.json"
    saved = json.loads(file.read_text())
    saved["part"]["settings"]["gains"] |= fault
    file.write_text(json.dumps(saved))
    with pytest.raises(quad_mj.QuadError, match=r"controller\.json"):
        quad_mj.load_controller(file.parent)


@pytest.mark.parametrize("words", [("agent=linear", "task=track"), ("agent=mpc", "task=rate")])
def test_a_baseline_of_another_task_is_refused(words, refused):
    assert "cannot fly task=" in refused("train", *words)
