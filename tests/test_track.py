"""The track task: its rewards, its state estimate, its benchmark, and `trajectory=` everywhere."""

import copy
import json
import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from conftest import TINY, make_conditions, new_run
from test_rewards import terms

import quad_mj
from quad_mj import QuadError
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import described
from quad_mj.sim.conditions import ESTIMATE_KEYS
from quad_mj.tasks.track.benchmark import TrackBenchmark
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import HOVER, Mission
from quad_mj.tasks.track.trajectories import FAMILIES
from quad_mj.training.baselines import Baselines

WAYPOINTS = "t,x,y,z\n0,0,0,1\n1,0.3,0,1\n2,0.3,0.3,1.2\n"
QUICK = ["task=track", "threads=1", *TINY["ppo_penalty"], "agent.validations=0"]


class Hovering:
    task, dt, inputs, preview_s = "track", 0.01, ("pos", "vel", "quat"), ()

    def __init__(self, airframe):
        self.throttle = airframe.hover_throttle

    def reset(self, count):
        self.count = count

    def __call__(self, **inputs):
        return np.full((self.count, 4), self.throttle)


def line(t):
    return np.outer(t, [0.3, 0.4, 0])


def test_the_added_reward_terms():
    env = gymnasium.make("quad_mj:QuadTrack-v0")
    env.reset(seed=0)
    fleet = env.unwrapped.batch.fleet
    fleet.start(
        [Mission(HOVER, offset=(0.09, 0, 0.12), attitude=(np.radians(80), 0, 0))], np.array([0])
    )
    fleet.sim.rate[:] = [1, -2, 3]
    found = terms(env, [0.5, 0, 0, -0.2], [0.5] * 4, {"action": [0.2, 0.1, 0, 0.2]})
    expected = {
        "closeness": -np.log(4) / np.log(201),
        "tilt": -(0.5 - 0.173648),
        "action_change": -(0.09 + 0.01 + 0.16),
        "spin": -14,
        "crash": 0,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_an_episode_ends_when_the_craft_strays_further_than_a_stop_would_carry_it():
    env = gymnasium.make("quad_mj:QuadTrack-v0", trajectory=line)
    for beyond in (-0.02, 0.02):
        env.reset(seed=0)
        fleet = env.unwrapped.batch.fleet
        limit = 0.7 + 0.5**2 / 8 + np.linalg.norm(fleet.pos - fleet.ref_pos)  # its start is off
        fleet.sim.pos[:] = fleet.ref_pos + np.array([0, 0, limit + beyond])
        assert env.step(np.zeros(4))[2] == (beyond > 0)


@pytest.mark.parametrize("dt", [0.002, 0.01])
def test_the_estimate_is_as_late_as_drawn_at_any_rate(dt):
    conditions = make_conditions("cruiser", world={"estimate_delay_s": 0.02})
    controller = Hovering(conditions.airframe)
    controller.dt = dt
    fleet = TrackFleet.on(
        [Mission(line, start_s=1, yaw=0)] * 400, controller, conditions, distinct=200
    )
    lates = []
    for _ in range(8):
        lates.append((fleet.pos - fleet.inputs()["pos"])[:, 1] / 0.4)
        fleet.step(np.full((400, 4), controller.throttle))
    assert np.array(lates) == pytest.approx(np.tile(lates[0][:200], (8, 2)), abs=1e-6)
    assert np.quantile(lates[0], [0, 0.5, 1]) == pytest.approx([0, 0.01, 0.02], abs=0.002)


def test_the_estimate_has_the_stated_noise_and_leaves_the_crafts_as_they_were():
    def started(**world):
        conditions = make_conditions("cruiser", world="robust", **world)
        return TrackFleet.on([Mission(HOVER)] * 2000, Hovering(conditions.airframe), conditions)

    fleet, exact = started(), started(**{f"world.{key}": 0 for key in ESTIMATE_KEYS})
    seen = fleet.inputs()
    assert seen["pos"].std(axis=0) == pytest.approx(0.002, rel=0.06)
    assert seen["vel"].std(axis=0) == pytest.approx(0.02, rel=0.06)
    assert np.degrees(2 * seen["quat"][:, 1:].std(axis=0)) == pytest.approx(0.3, rel=0.06)
    for each in (fleet, exact):
        each.step(np.full((2000, 4), 0.6))
    assert (fleet.vel == exact.vel).all() and (fleet.inputs()["pos"] != seen["pos"]).all()


def test_a_rate_run_cannot_feel_the_estimate_so_its_older_robust_world_still_counts():
    old = Run.find("rate/pid_tuned_robust")
    assert not old.settings.world.estimate_delay_s
    assert described(old.config) == "racer, world=robust"
    assert Baselines(old.settings.task, make_conditions(world="robust")).shipped("pid_tuned") == old
    assert "world=robust" not in described(
        config.default("task=track") | {"world": old.config["world"]}
    )


def test_the_figures_of_a_craft_that_stays_behind_are_known():
    found = quad_mj.evaluate(Hovering, trajectory=line, flight_s=4, threads=1)
    expected = {"distance_m": 1, "rmse_m": 2 / np.sqrt(3), "farthest_m": 2}
    expected |= {"yaw_error_rad": 0, "crashes": 0, "chatter": 0}
    assert found.metrics == pytest.approx(expected, abs=0.006)
    assert found.flight["ref_pos"] == pytest.approx(line(found.flight["time"]))
    crashed = quad_mj.evaluate(Hovering, trajectory=line, payload=0.1, threads=1).metrics
    assert crashed["crashes"] == 1 and crashed["distance_m"] is None


def test_the_recorded_flight_is_one_of_the_benchmarks_and_is_named():
    keys = {"trajectory": line, "flight_s": 1, "threads": 1}
    assert not quad_mj.evaluate(Hovering, **keys).notes
    assert "the first of the 16 flights of zigzag" in repr(quad_mj.evaluate(Hovering))
    found = quad_mj.evaluate(Hovering, world={"mass": 0.2}, **keys)
    (flown,) = found.benchmark.fly(
        [found.benchmark.trajectory], *found.controllers.values(), found.conditions
    )
    distance = np.linalg.norm(found.flight["pos"] - found.flight["ref_pos"], axis=1)
    assert distance.mean() == pytest.approx(flown.distance[0]) and "66 flights" in found.notes[0]


def test_every_column_and_controller_meets_the_same_crafts(monkeypatch):
    masses, conditions = [], make_conditions("cruiser", world="robust")

    def scores(fleet, controller):
        drawn = fleet.sim.batch.expand("body_mass")[:, 1], fleet.craft.lateness[:, 0]
        masses.extend(np.column_stack(drawn).reshape(-1, 66, 2))
        return [np.zeros(fleet.count)] * 8

    monkeypatch.setattr("quad_mj.tasks.track.benchmark.scores", scores)
    for dt, names in ((0.01, ["eight", "star", "zigzag"]), (0.002, ["spiral"])):
        controller = Hovering(conditions.airframe)
        controller.dt = dt
        TrackBenchmark(FAMILIES["eight"]).fly([FAMILIES[x] for x in names], controller, conditions)
    assert len(np.unique(masses[0][:, 0])) == 66
    assert np.array(masses) == pytest.approx(np.array([masses[0]] * 4))


def test_the_cost_ranks_candidates_on_the_same_flights():
    run = Run.find("track/pid_tuned")
    task, pid = run.settings.task, run.controller()
    rows = np.repeat([pid.gains, pid.gains / 3, pid.gains], 8, axis=0)
    cost = task.costs(
        type(pid)(pid.airframe, rows), run.conditions, np.random.default_rng(0), 8, 3
    ).cost
    assert cost[0] == pytest.approx(cost[2], rel=0.02) and cost[1] > 1.3 * cost[0]


def test_a_run_holds_its_csv_so_it_resumes_and_repeats_when_moved(cli, monkeypatch):
    monkeypatch.setattr(TrackBenchmark, "baselines", ())
    Path("my påth.csv").write_text(WAYPOINTS)
    words = config.with_paths_quoted([*QUICK, "trajectory=my påth.csv"])
    new_run(Path("first"), *words)
    Path("my påth.csv").unlink()
    shutil.move("first", "moved")
    assert "track of my påth.csv" in cli("resume", "moved")
    cli("repeat", "moved", "--out", "again")
    moved, again = Run(Path("moved")), Run(Path("again"))
    assert moved.controller_file.read_text() == again.controller_file.read_text()
    assert moved.flight["ref_pos"][[0, 100]] == pytest.approx(
        np.array([[0, 0, 1], [0.3, 0, 1]]), abs=2e-3
    )
    assert "distance_m" in moved.metrics and (moved.path / "figures" / "distances.png").exists()


def test_a_function_is_named_on_the_command_line_and_needs_trust_once_saved(cli, refused):
    Path("path_lab.py").write_text(
        "import numpy as np\nup = lambda t: np.outer(t, [0, 0, 0.2])\ndef flat(t): return t\n"
    )
    words = ["task=track", "agent=pid", "task.flight_s=1", "threads=1"]
    run = quad_mj.train(*words, "trajectory=path_lab:up", out="run")
    assert (
        run.flight["ref_vel"][-1] == pytest.approx([0, 0, 0.2]) and len(run.flight["time"]) == 100
    )
    assert "--trust-code" in refused("eval", "run")
    assert "path_lab:flat: it must return positions" in refused(
        "train", *words, "trajectory=path_lab:flat"
    )
    assert "eight, smooth" in refused("train", "task=track", "trajectory=eigth")
    assert "trajectory" in refused("train", "task=rate", "trajectory=eight")


def test_spiral_and_track_controllers_fly_each_others_tasks(cli, monkeypatch):
    monkeypatch.setattr(TrackBenchmark, "baselines", ())
    Path("path.csv").write_text(WAYPOINTS)
    cli("eval", "spiral/pid_tuned", "trajectory=path.csv", "threads=1", "--out", "out")
    assert json.loads(Path("out/result.json").read_text())["metrics"]["distance_m"] < 0.05
    metrics = quad_mj.evaluate("track/ppo_penalty", task="spiral", threads=1).metrics
    assert metrics["rmse_m"] < 0.1 and metrics["benchmark_crashes"] == 0


def test_a_slow_baseline_shows_its_shipped_figures_or_is_left_out_until_asked_for(monkeypatch):
    monkeypatch.setattr(TrackBenchmark, "baselines", ("pid_tuned",))
    monkeypatch.setattr(TrackBenchmark, "slow_baselines", ("pid_tuned",))
    stock = quad_mj.evaluate(Hovering, baselines=True)
    assert stock.beside == {"pid_tuned": Run.find("track/pid_tuned").metrics}
    assert "pid_tuned" not in stock.controllers
    for change in ({"trajectory": "star"}, {"world": {"lag": 0.1}}):
        assert quad_mj.evaluate(Hovering, baselines=True, **change).left_out == ["pid_tuned"]
    asked = quad_mj.evaluate(
        Hovering, beside=["pid_tuned"], baselines=True, trajectory=line, flight_s=1
    )
    assert not asked.left_out and asked.beside["pid_tuned"]["distance_m"] < 0.1


@pytest.mark.parametrize("action", ["motors", "rates", "gains"])
def test_a_copy_of_the_env_flies_on_exactly_alike(action):
    env = gymnasium.make_vec("quad_mj:QuadTrack-v0", 4, action=action, world="robust", threads=1)
    env.reset(seed=1)
    env.fleet.stagger()
    actions = np.random.default_rng(0).uniform(-0.5, 0.5, (120, *env.action_space.shape))
    for action in actions[:7]:
        env.step(action)
    twin = copy.deepcopy(env)
    for action in actions[7:]:
        assert (env.step(action)[0] == twin.step(action)[0]).all()
    assert env.drain_means()["episodes"] > 0


def test_bad_options_are_refused():
    for options, cause in (
        ({"trajectory": "zigzag", "flight_s": 3}, "flight_s is for a trajectory of your own"),
        ({"trajectory": "missing.csv"}, "is not a CSV file"),
        ({"trajectory": lambda t: np.full((len(t), 3), np.nan)}, "not finite"),
        ({"payload": -1}, "payload=-1"),
        ({"trajectroy": "star"}, "unknown key trajectroy"),
    ):
        with pytest.raises(QuadError, match=cause):
            quad_mj.evaluate(Hovering, **options)
