"""Runs and an airframe that release ee569f1 saved, which every later version must open whole.

Each learner's run was stopped part of the way. `policies.json` holds the sums of what its actor
then gave for eight observations. The figures and the recorded flight are left out, for their size.
"""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import new_run
from exported import C, flown, wandering
from flown_logs import sheet_of
from test_resume import training_of

import quad_mj
from quad_mj.runs.run import Run
from quad_mj.saved import storage
from quad_mj.sim.airframe import mjcf
from quad_mj.sim.airframe.sheet import build
from quad_mj.tracing.freezing import freeze
from quad_mj.training.monitor import Monitor

FIXTURE = Path(__file__).parent / "fixtures" / "format_2"
POLICIES = json.loads((FIXTURE / "policies.json").read_text())


def copied(name, trust_code=False):
    return Run(Path(shutil.copytree(FIXTURE / name, name)), trust_code)


def assert_exports(cli, run, *words):
    cli("export", run.path, "--format", "c", "--out", "export", *words)
    samples = wandering(controller := run.controller(), ticks=20, crafts=2)
    assert flown(C("export"), samples) == pytest.approx(flown(controller, samples), abs=1e-3)


@pytest.mark.parametrize("name", POLICIES)
def test_a_stopped_run_resumes_from_its_own_weights_flies_and_exports(name, cli, no_preflight):
    run = copied(name)
    training, rows = training_of(run), run.curve["steps"].tolist()
    width = training.learner.width
    actions = freeze(training.learner.policy(), width)(np.sin(np.arange(8 * width)).reshape(8, -1))
    assert actions.sum(axis=1) == pytest.approx(POLICIES[name], rel=1e-5, abs=1e-6)
    assert training.steps == run.result["env_steps"] < run.settings.steps

    storage.save(training.finish(Monitor(run)), run.controller_file)
    run.write_result("done", training.steps)  # without its benchmark, which would take a while
    assert training.steps == run.settings.steps
    assert run.curve["steps"].tolist()[: len(rows)] == rows
    assert all(np.isfinite(column).all() for column in run.curve.values())
    assert np.isfinite(quad_mj.evaluate(run, threads=1).flight["quat"]).all()
    assert_exports(cli, run)


def test_the_command_takes_a_stopped_run_to_its_result(cli):
    run = copied("sac")
    assert "MAE (deg/s)" in cli("resume", "sac") and run.result["status"] == "done"
    assert quad_mj.evaluate(run, threads=1).metrics == pytest.approx(run.metrics)


def test_a_finished_run_with_a_users_task_network_and_reward_flies_as_it_did(
    cli, refused, monkeypatch, no_preflight
):
    run = copied("lab", trust_code=True)
    assert "my_lab.task.Sines" in refused("eval", "lab")
    monkeypatch.syspath_prepend(FIXTURE.parents[1] / "lab")
    assert quad_mj.evaluate(run, threads=1).metrics == pytest.approx(run.metrics, rel=0.02)
    assert_exports(cli, run, "--trust-code")
    for name in [name for name in sys.modules if name.startswith("my_lab")]:
        del sys.modules[name]


def test_a_fitted_airframe_is_the_craft_that_flew_and_flies_with_its_logs_tune():
    file = FIXTURE / "fitted" / "airframe.xml"
    found, true = mjcf.describe(mjcf.load(file)), mjcf.describe(build(sheet_of("five_inch")[0]))
    for name in ("mass", "lag", "lag_down", "delay", "hover_throttle", "battery_sag", "max_rpm"):
        assert getattr(found, name) == pytest.approx(getattr(true, name), rel=0.05), name
    assert found.spin == true.spin
    run = new_run(Path("run"), "agent=betaflight", f"airframe.mjcf={file}")
    firmware = run.settings.agent.first_guess(run.settings.task, run.conditions)
    metrics = quad_mj.evaluate(firmware, airframe=file, threads=1).metrics
    assert metrics["mae_deg_s"] == pytest.approx(5.184, rel=0.02)  # as that release flew it
