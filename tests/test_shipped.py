"""The shipped controllers, and `quad-mj eval`."""

import csv
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import make_conditions

import quad_mj
from quad_mj.common.files import ASSETS, output_folder
from quad_mj.evaluation import degradation
from quad_mj.runs.run import Run
from quad_mj.saved.storage import SHIPPED
from quad_mj.tasks.fleet import fly
from quad_mj.tasks.rate.commands import pulses
from quad_mj.tasks.rate.fleet import RateFleet
from quad_mj.tasks.track.fleet import TrackFleet

NAMES = [run.path.relative_to(SHIPPED).as_posix() for run in Run.under(SHIPPED)]
TAKE_MINUTES = {"track/mpc_robust", "track/mpc_agile_robust"}


FLIGHT = Path(__file__).parent / "fixtures/format_1/flight"  # on the motors, for the racer


def test_all_are_there():
    agents = ("ppo_penalty", "sac", "ddpg_pid", "pid", "pid_tuned")
    pairs = {f"{task}/{agent}" for task in ("rate", "spiral") for agent in agents}
    assert set(NAMES) >= pairs | {"rate/pid_zn", "rate/flight"}


@pytest.mark.parametrize("name", sorted({*NAMES} - TAKE_MINUTES))
def test_still_gives_its_committed_metrics(name):
    found, committed = (
        {key: value for key, value in source.metrics.items() if value is not None}  # None: a crash
        for source in (quad_mj.evaluate(name, threads=1), Run.find(name))
    )
    found = {key: value for key, value in found.items() if key in Run.find(name).metrics}
    assert found == pytest.approx(committed, rel=0.02, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "independent"),
    [
        (
            "rate/pid",
            {
                "rise_ms": 39.2,
                "settling_ms": 292,
                "overshoot_pct": 46.5,
                "steady_state_pct": 0.58,
                "mae_deg_s": 3.11,
                "chatter": 0.023,
            },
        ),
        (
            "spiral/pid",
            {
                "rmse_m": 0.198,
                "rmse_disturbed_m": 0.839,
                "yaw_rise_s": 0.99,
                "yaw_overshoot_pct": 3.3,
                "yaw_steady_state_rad": 0.002,
            },
        ),
    ],
)
def test_pids_agree_with_a_separate_numpy_model(name, independent):
    metrics = Run.find(name).result["metrics"]
    assert {key: metrics[key] for key in independent} == pytest.approx(independent, rel=0.1)


def test_loading_one_imports_no_learner():
    script = "import sys, quad_mj; quad_mj.load_controller('rate/sac'); print({'torch', 'hydra', 'mujoco'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script]) == b"set()\n"


def flown_at(collective, setpoint):
    setpoints, controller = np.radians([setpoint] * len(collective)), Run.find(FLIGHT).controller()
    throttles = np.column_stack([np.full(len(collective), 0.5), *[collective] * 3])  # after launch
    fleet = RateFleet.on(
        pulses(setpoints, (300, 1000, 800), throttles), controller, make_conditions(), 1
    )
    flight = fly(fleet, controller, ["rate", "rotor_speed"])
    rate = np.degrees(flight["rate"] + fleet.gyro_bias)[-200:].mean(axis=0)
    return rate, (flight["rotor_speed"][-200:] ** 2).mean(axis=(0, 2))


def test_flight_gives_the_thrust_that_the_pilot_asks_for():
    collective = np.linspace(0.1, 0.9, 9)
    assert flown_at(collective, [0, 0, 0])[1] == pytest.approx(collective**2, abs=0.03)


@pytest.mark.parametrize("setpoint", [[100, -60, 40], [800, 0, 0], [-800, 800, 800]])
def test_flight_tracks_rates_at_any_throttle(setpoint):
    assert flown_at([0, 0.5, 1], setpoint)[0] == pytest.approx(np.array([setpoint] * 3), abs=3)


def test_flight_flies_the_spiral_as_the_inner_loop(cli):
    cli("eval", "spiral/pid_tuned", "inner=rate/flight", "--out", "out")
    metrics = Run(Path("out")).result["metrics"]
    assert metrics["rmse_m"] < 0.1 and metrics["hover_error_m"] < 0.05 and metrics["crashes"] == 0
    assert metrics["hover_thrust_n"] == pytest.approx(0.65 * 9.81, rel=0.01)


def test_eval_calls_a_shipped_controller_by_its_name(cli, blank_figures):
    Path("log.csv").write_text("time_s,roll_deg_s,pitch_deg_s,yaw_deg_s\n0,0,0,0\n0.1,9,9,9\n")
    cli("eval", "rate/flight", "setpoints=log.csv", "--out", "out")
    assert Path("out/table.csv").read_text().splitlines()[1].startswith("flight,")


def test_eval_changes_the_conditions_and_steps_through_disturbances(cli, monkeypatch):
    monkeypatch.setattr(degradation, "ROBUST", {"lag": degradation.ROBUST["lag"]})
    monkeypatch.setattr(degradation, "LEVELS", (0, 2))
    cli(
        "eval", "rate/pid_tuned", "imu.gyro_std_deg_s=[0.28,0.28,0.26]", "--degrade", "--out", "out"
    )
    chatter = Run.find("rate/pid_tuned").result["metrics"]["chatter"]
    assert Run(Path("out")).result["metrics"]["chatter"] == pytest.approx(2 * chatter, rel=0.2)
    perfect, _, slow, _ = csv.DictReader(Path("out/degradation.csv").open())  # and linear's
    assert float(slow["spread"]) == 0.6 and float(slow["overshoot_pct"]) > float(
        perfect["overshoot_pct"]
    )
    assert Path("out/figures/degradation.png").exists()


def test_eval_says_what_was_flown_and_tells_no_controller(cli, hurried):
    heavy = (ASSETS / "airframes/racer.xml").read_text().replace('mass="0.033"', 'mass="0.06"')
    Path("heavy.xml").write_text(heavy)
    words = ["airframe.mjcf=heavy.xml", "world.lag=0.1", "imu.gyro_mean_deg_s=[0,0,1]"]
    printed = cli("eval", "rate/pid_tuned", *words, "--beside", "rate/pid", "--out", "out")
    flown = "heavy.xml, world.lag=0.1, imu.gyro_mean_deg_s=[0.0, 0.0, 1.0]"
    assert flown in printed and "study" not in printed
    for name in ("table.csv", "table.md", "table.tex", "result.json"):
        text = Path("out", name).read_text().replace("\\", "")
        assert all(word in text for word in ("heavy.xml", "lag", "gyro_mean_deg_s")), name
    result = Run(Path("out")).result
    assert result["beside"]["pid"] == result["beside"]["rate/pid"]  # the baseline is as shipped


def test_a_report_does_not_pool_evaluations_of_different_runs(cli, hurried):
    for seed, kp in enumerate((1, 2)):
        run = quad_mj.train("agent=pid", f"agent.gains.roll=[{kp},32,0.045]", seed=seed)
        quad_mj.evaluate(run).save(output_folder(f"evals/{seed}", ""), {})
    cli("report", "evals")
    rows = csv.DictReader(Path("evals/report.csv").open())
    assert len({row["group"] for row in rows if row["seeds"] == "1"}) >= 2


def test_a_baseline_does_not_replace_a_controller_of_the_same_name():
    shutil.copytree(SHIPPED / "rate/pid", "mine")
    shutil.copy(SHIPPED / "rate/pid_tuned/controller.json", "mine")
    evaluation = quad_mj.evaluate("mine", beside=["pid"])
    assert list(evaluation.controllers) == ["pid", "pid (2)"]
    own, baseline = evaluation.controllers.values()
    assert list(own.gains) == list(Run.find("rate/pid_tuned").controller().gains)
    assert list(baseline.gains) == list(Run.find("rate/pid").controller().gains)


def test_the_studys_row_is_shown_on_its_own_craft(cli, hurried):
    assert "study's PID" in cli("eval", "rate/pid")


@pytest.mark.parametrize(
    ("rotors", "cause"),
    [
        ([(1, -1, "cw"), (-1, -1, "ccw"), (-1, 1, "cw"), (1, 1, "ccw")], "motor 1 spins ccw"),
        ([(-1, -1, "cw"), (1, -1, "ccw"), (-1, 1, "ccw"), (1, 1, "cw")], "another motor order"),
    ],
)
def test_other_motors_are_refused_by_name(cli, refused, rotors, cause):
    sheet = yaml.safe_load((ASSETS / "sheets/cruiser.yaml").read_text())
    sheet["rotors"] = [{"position_m": [x * 0.17, y * 0.17], "spin": spin} for x, y, spin in rotors]
    del sheet["arm_m"]
    Path("a.yaml").write_text(yaml.safe_dump(sheet))
    cli("airframe", "a.yaml", "--out", "a.xml")
    assert cause in refused("eval", "rate/ppo_penalty", "airframe.mjcf=a.xml")


def test_every_spiral_column_meets_the_same_many_crafts(monkeypatch):
    fleets, start = [], TrackFleet.on
    monkeypatch.setattr(
        TrackFleet, "on", lambda *a, **k: fleets.append(start(*a, **k)) or fleets[0]
    )
    found = quad_mj.evaluate("spiral/ppo_penalty", world="robust", threads=1).metrics
    lag = fleets[0].craft.lag[:, 0].reshape(5, 32)
    assert (lag == lag[0]).all() and len(set(lag[0])) == 32
    assert found["rmse_disturbed_m"] > found["rmse_m"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["rate/ppo"], "nor a shipped controller (rate/"),
        (["rate/pid", "task=spiral"], "is a rate controller: it cannot fly task=spiral"),
        (["rate/pid", "--beside", "spiral/pid"], "spiral/pid is a track controller"),
        (["spiral/pid", "setpoints=a.csv"], "unknown key setpoints for task=spiral"),
        (["spiral/pid", "inner=rate/sac"], "does not follow a commanded throttle"),
        (["rate/pid", "setpoints=absent.csv"], "cannot read absent.csv"),
        (["rate/pid", "world.lagg=0.1"], "unknown key world.lagg"),
        (["rate/pid", "world.lag=2"], "world.lag=2"),
        (["rate/pid", "agent.lr=1"], "unknown key agent.lr"),
        (["rate/pid", "airframe.mjcf=absent.xml"], "no file absent.xml"),
    ],
)
def test_eval_names_a_mistake_and_writes_nothing(refused, words, cause):
    assert cause in refused("eval", *words)
    assert not os.listdir()
