import csv
import logging
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from conftest import HURRIED, TINY, command
from test_operations import wait_for

import quad_mj
from quad_mj.commands.main import main
from quad_mj.commands.sweep import Plan
from quad_mj.runs.run import Run


def test_a_failed_job_is_named_and_the_others_finish(refused, hurried):
    words = ["agent.lr=1e30,0.01", "hydra/launcher=basic", "hydra.sweep.dir=s"]
    refused("train", "-m", *TINY["ppo_penalty"], *words)
    assert [run.result["status"] for run in Run.under(Path("s"))] == ["failed", "done"]
    assert "s/0</code>: failed" in Path("s/report.html").read_text()
    rows = list(csv.DictReader(Path("s/report.csv").open()))
    assert {(row["group"], row["failed"]) for row in rows} == {
        ("ppo_penalty agent.lr=1e+30", "1"),
        ("ppo_penalty agent.lr=0.01", "0"),
    }


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["agent=pid,sacc"], "no agent sacc"),
        (["agent.gamma=0.9,9"], "agent.gamma=9"),
        (["task=rate,spiral", "reward.oscillation=0,1"], "reward.oscillation"),
        (["task=rate,spiral", "agent=pid_zn"], "no ultimate gain"),
        (["seed=range(1000000000)"], "over the limit"),
        (["agent.lr=interval(0.001,0.01)"], "needs a search"),
        (["hydra/sweeper=optuna", "agent.gamma=interval(0.5,2)"], "agent.gamma=2"),
        (["seed=0,1", "hydra.sweep.subdir=same"], "same folder"),
        (["agent=glob(none*)"], "agent=glob(none*) gives no values"),
        (["+reward_terms.heat=no_lab:heat", "+reward.heat=0,1"], "no_lab"),
    ],
)
def test_a_typo_in_any_point_is_caught_before_the_first_job(refused, words, cause):
    assert cause in refused("train", "-m", *words)
    assert not os.listdir()


@pytest.mark.parametrize(
    ("words", "workers", "threads"),
    [(["seed=0,1"], 2, 4), (["seed=range(9)"], 8, 1), (["seed=range(9)", "threads=4"], 2, 4)],
)
def test_cores_are_divided_among_the_jobs(monkeypatch, words, workers, threads):
    monkeypatch.setattr("quad_mj.common.files.usable_cores", lambda: 8)
    plan = Plan(words)
    assert f"hydra.launcher.n_jobs={workers}" in plan.overrides
    assert {point.config["threads"] for point in plan.points} == {threads}


def test_our_notes_show_in_a_sweep_and_after_it(monkeypatch, refused, caplog):
    note = logging.getLogger("quad_mj.control.jit").warning
    monkeypatch.setattr("quad_mj.training.job.finish", lambda run, monitor: note("within"))
    assert "gave no result" in refused("train", "-m", "agent=pid", "hydra/launcher=basic")
    note("after")
    assert caplog.messages == ["within", "after"]


def test_the_slurm_config_composes():
    plan = Plan(["hydra/launcher=slurm", "seed=0,1"])
    assert (plan.is_local, plan.points[0].config["threads"]) == (False, 2)


def test_a_stopped_sweep_resumes_only_what_is_missing(cli, hurried):
    words = ["train", "-m", "agent=sac", *TINY["sac"][1:], "agent.validations=0"]
    words += ["steps=640,4000,648", "hydra.sweep.dir=s", "hydra.launcher.n_jobs=1"]
    with subprocess.Popen(
        [*HURRIED, *words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as sweep:
        wait_for(Path("s/1/tensorboard").exists)
        sweep.send_signal(signal.SIGTERM)
        assert b"quad-mj resume s" in sweep.communicate()[1]
    assert [run.result["status"] for run in Run.under(Path("s"))] == [
        "done",
        "running",
        "not started",
    ]
    written = Path("s/0/result.json").stat().st_mtime_ns
    shutil.move("s", "moved")
    cli("resume", "moved")
    assert {run.result["status"] for run in Run.under(Path("moved"))} == {"done"}
    assert Path("moved/0/result.json").stat().st_mtime_ns == written


def test_the_reward_search_minimises_the_validation_cost():
    words = ["experiment=search_rewards", "hydra.sweeper.n_trials=2", "hydra/launcher=basic"]
    done = command(
        "train", "-m", *words, *TINY["ppo_penalty"], "hydra.sweep.dir=s", program=HURRIED
    )
    assert (done.returncode, done.stderr) == (0, "")
    runs = list(Run.under(Path("s")))
    assert len({run.config["reward"]["overshoot"] for run in runs}) == 2
    best = min(run.result["validation_cost"] for run in runs)
    assert f"best_value: {best}" in Path("s/optimization_results.yaml").read_text()


LAB = """
import logging
import os
from pathlib import Path

Path(f"imported_{os.getpid()}").touch()

def heat(step):
    return -(step.throttle**3).mean(axis=-1)
"""
HOT = "# @package _global_\nreward_terms: {heat: 'sweep_lab:heat'}\nreward: {heat: 0.1}\n"
HEAT = [*TINY["ppo_penalty"], "experiment=hot", "agent.validations=1", "threads=1"]


def swept(*words, **options):
    done = command(
        "train", "-m", *HEAT, *words, "--config-dir", "my conf", program=HURRIED, **options
    )
    assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture(scope="module")
def first_lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    (folder / "sweep_lab.py").write_text(LAB)
    (folder / "my conf/experiment").mkdir(parents=True)
    (folder / "my conf/experiment/hot.yaml").write_text(HOT)
    swept("seed=0,1", "hydra.launcher.n_jobs=2", "hydra.sweep.dir=s", cwd=folder)
    return folder


@pytest.fixture
def lab(first_lab):
    """A user's code and config, and in `s` their sweep of two seeds under joblib."""
    shutil.copytree(first_lab, ".", dirs_exist_ok=True)


def test_a_users_job_gives_the_same_weights_alone_and_under_each_launcher(
    lab, monkeypatch, hurried
):
    swept("seed=1", "hydra/launcher=submitit_local", "hydra.sweep.dir=submitit")
    monkeypatch.syspath_prepend(Path.cwd())
    alone = quad_mj.train(*HEAT, seed=1, out="alone", config_dir="my conf")
    for sweep, job in ((Path("s"), "1"), (Path("submitit"), "0")):
        assert (sweep / "report.html").exists()
        assert all(run.curve["reward/heat"].max() < 0 for run in Run.under(sweep))
        for name in ("config.yaml", "controller.json"):
            assert (sweep / job / name).read_text() == (alone.path / name).read_text()


def test_only_a_trusted_resume_runs_a_users_code(lab, capsys, monkeypatch):
    monkeypatch.delitem(sys.modules, "sweep_lab", raising=False)
    weights = Path("s/1/controller.json").read_text()
    for path in [
        *Path().glob("imported_*"),
        *Path("s").glob("*/result.json"),
        Path("s/1/checkpoint.npz"),
    ]:
        path.unlink()
    for folder in ("s", "s/1"):
        assert main(["resume", folder]) == 1
        printed, error = capsys.readouterr()
        assert not printed and "sweep_lab:heat" in error and "--trust-code" in error
    assert not any(Path().glob("imported_*")) and not any(Path("s").glob("*/result.json"))
    assert command("resume", "s", "--trust-code", program=HURRIED).returncode == 0
    assert Path("s/1/controller.json").read_text() == weights
