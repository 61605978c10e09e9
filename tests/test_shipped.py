"""The shipped controllers, and `quad-mj eval`."""

import csv
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import quad_mj
from quad_mj.analysis import benchmark, degradation, rate_benchmark
from quad_mj.runs import SHIPPED, Run
from quad_mj.tasks.commands import pulses
from quad_mj.tasks.make import make_conditions
from quad_mj.tasks.rig import fly
from quad_mj.training.rivals import conditions_of

NAMES = [run.path.relative_to(SHIPPED).as_posix() for run in Run.under(SHIPPED)]


def test_all_are_there():
    agents = ("ppo_penalty", "sac", "ddpg_pid", "pid", "pid_tuned")
    pairs = {f"{task}/{agent}" for task in ("rate", "spiral") for agent in agents}
    assert set(NAMES) == pairs | {"rate/pid_zn", "rate/flight"}


@pytest.mark.parametrize("name", NAMES)
def test_still_gives_its_committed_metrics(name):
    run = Run.find(name)
    found = benchmark.measure(quad_mj.load_controller(name), conditions_of(run))
    assert found == pytest.approx(run.result["metrics"], rel=0.02, abs=1e-3)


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
    command = pulses(np.radians([setpoint] * len(collective)), (300, 1000, 800), 0)
    command.values[..., 3] = np.array(collective)[:, None]
    rig = rate_benchmark.started(make_conditions(threads=1), command)
    flight = fly(rig, quad_mj.load_controller("rate/flight"), ["rate", "rotor_speed"])
    rate = np.degrees(flight["rate"] + rig.sim.imu.bias)[-200:].mean(axis=0)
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
    assert metrics["hover_thrust_n"] == pytest.approx(0.5254 * 9.81, rel=0.01)


def test_eval_calls_a_shipped_controller_by_its_name(cli):
    Path("log.csv").write_text("time_s,roll_deg_s,pitch_deg_s,yaw_deg_s\n0,0,0,0\n0.1,9,9,9\n")
    cli("eval", "rate/flight", "setpoints=log.csv", "--out", "out")
    assert Path("out/table.csv").read_text().splitlines()[1].startswith("flight,")


def test_eval_changes_the_conditions_and_steps_through_disturbances(cli, monkeypatch):
    monkeypatch.setattr(degradation, "disturbances", lambda task: ["lag"])
    monkeypatch.setattr(degradation, "LEVELS", (0, 2))
    cli(
        "eval", "rate/pid_tuned", "imu.gyro_std_deg_s=[0.28,0.28,0.26]", "--degrade", "--out", "out"
    )
    chatter = Run.find("rate/pid_tuned").result["metrics"]["chatter"]
    assert Run(Path("out")).result["metrics"]["chatter"] == pytest.approx(2 * chatter, rel=0.2)
    perfect, slow = csv.DictReader(Path("out/degradation.csv").open())
    assert float(slow["spread"]) == 0.6 and float(slow["overshoot_pct"]) > float(
        perfect["overshoot_pct"]
    )
    assert Path("out/figures/degradation.png").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["rate/ppo"], "nor a shipped controller (rate/ddpg_pid"),
        (["rate/pid", "task=spiral"], "this is a rate controller: it cannot fly task=spiral"),
        (["rate/pid", "--beside", "spiral/pid"], "spiral/pid is a spiral controller"),
        (["spiral/pid", "setpoints=a.csv"], "needs a rate controller"),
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
