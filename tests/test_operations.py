"""Life on a cluster: time limits, pre-emption, kills, and folders that cannot be written."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from conftest import HURRIED, TINY, command

ROOT = Path(__file__).parents[1]
TRAIN = ["train", "agent=sac", *TINY["sac"], "agent.validations=0", "threads=1"]
TRAIN += ["agent.compile=false"]
# The test is the scheduler: it starts the script that sbatch was given, and signals srun's task.
SLURM = {
    "sbatch": 'cp "$1" submitted.sh; echo Submitted batch job 7',
    "srun": 'while [[ $1 == --* ]]; do [[ $1 == --unbuffered ]] || shift; shift; done\necho $$ > task.pid; exec "$@"',
    "scontrol": 'echo "$@" >> scontrol.log',
    "sacct": "",
}


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def started(*words, **options):
    """A process that is killed at the end, with all that it started."""
    with subprocess.Popen(words, text=True, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def result(folder):
    return json.loads(Path(folder, "result.json").read_text())


@pytest.fixture
def slurm(monkeypatch):
    Path("bin").mkdir()
    for name, script in SLURM.items():
        Path("bin", name).write_text(f"#!/bin/bash\n{script}\n")
        Path("bin", name).chmod(0o755)
    monkeypatch.setenv("PATH", str(Path("bin").resolve()), prepend=os.pathsep)


@contextmanager
def slurm_sweep(*words):
    words = [*words, "-m", "hydra/launcher=slurm", "hydra.sweep.dir=s"]
    with started(*HURRIED, *words, stderr=subprocess.PIPE) as sweep:
        wait_for(lambda: any(Path("s").glob(".submitit/7/*submitted.pkl")))
        yield sweep


@contextmanager
def slurm_job():
    """The submitted job, once it trains, and a way to signal it."""
    shutil.rmtree("s/0/tensorboard", ignore_errors=True)
    with started("bash", "submitted.sh", env=os.environ | {"SLURM_JOB_ID": "7"}) as job:
        wait_for(Path("s/0/tensorboard").exists)
        yield job, psutil.Process(int(Path("task.pid").read_text())).send_signal


def test_slurm_jobs_checkpoint_requeue_and_finish_with_the_same_weights(slurm, cli, hurried):
    words = [*TRAIN, "steps=4000", "checkpoint_seconds=3600"]
    with slurm_sweep(*words) as sweep:
        with slurm_job() as (job, send):  # the time limit
            send(signal.SIGUSR2)
            job.wait()
        at_limit = result("s/0")
        assert at_limit["status"] == "running" and at_limit["env_steps"] > 0
        assert Path("scontrol.log").read_text() == "requeue 7\n"

        with slurm_job() as (job, send):  # pre-emption, which may end in a kill at any time
            send(signal.SIGCONT), send(signal.SIGTERM)
            wait_for(lambda: result("s/0")["env_steps"] > at_limit["env_steps"])
            send(signal.SIGUSR2)
            job.wait()
        assert result("s/0")["status"] == "running"
        assert Path("scontrol.log").read_text() == "requeue 7\n" * 2

        with slurm_job() as (job, _):
            assert job.wait() == 0
        assert (sweep.communicate()[1], sweep.returncode) == ("", 0)
    cli(*words, "hydra.run.dir=alone")
    assert Path("s/0/controller.json").read_text() == Path("alone/controller.json").read_text()


def test_a_slurm_job_that_is_out_of_requeues_is_left_resumable(slurm):
    limits = ["hydra.launcher.timeout_min=5", "hydra.launcher.max_num_timeout=0"]
    with slurm_sweep(*TRAIN, "steps=100000", *limits) as sweep, slurm_job() as (_, send):
        send(signal.SIGUSR2)
        assert "timed-out too many times" in sweep.communicate()[1]
    assert result("s/0")["status"] == "running" and Path("s/0/checkpoint.npz").exists()


def test_ctrl_c_leaves_slurm_jobs_to_the_cluster(slurm):
    with slurm_sweep(*TRAIN) as sweep:
        sweep.send_signal(signal.SIGINT)
        assert "jobs go on. When they have ended: quad-mj report s" in sweep.communicate()[1]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize(
    "launcher",
    [["hydra.launcher.n_jobs=2"], ["hydra/launcher=submitit_local"]],
    ids=["joblib", "submitit"],
)
def test_a_killed_sweep_leaves_no_worker_behind(launcher):
    """One worker trains, and would for an hour. Under joblib, the other is idle."""
    words = [*TRAIN, "-m", "steps=640,10000000", *launcher, "hydra.sweep.dir=s"]
    words.remove("steps=640")
    with started(*HURRIED, *words) as sweep:
        wait_for(lambda: Path("s/1/tensorboard").exists() and Path("s/0/tensorboard").exists())
        wait_for(lambda: result("s/0")["status"] != "running")
        assert result("s/0")["status"] == "done"
        workers = psutil.Process(sweep.pid).children(recursive=True)
        assert len(workers) >= 2
        sweep.kill()
        wait_for(lambda: all(map(has_ended, workers)), seconds=30)
    shutil.rmtree("s/1/tensorboard")
    with started(*HURRIED, "resume", "s"):
        wait_for(Path("s/1/tensorboard").exists)


def test_a_read_only_install_trains_with_a_read_only_home_and_no_opengl(tmp_path):
    """Root may write anywhere, so a file stands in the way of each folder that a cache needs."""
    package, skipped = tmp_path / "site/quad_mj", shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "quad_mj", package, ignore=skipped)
    for name in ("agents", "assets", "conf"):
        shutil.copytree(ROOT / name, package / name, ignore=skipped)
    for module in list(package.rglob("*.py")):
        module.with_name("__pycache__").touch()
    Path("home").touch(), Path("tmp").mkdir()
    places = {"HOME": "home", "TMPDIR": "tmp", "PYTHONPATH": "site"}
    env = {name: str(tmp_path / place) for name, place in places.items()}
    where = [sys.executable, "-c", "import quad_mj; print(quad_mj.__file__)"]
    assert subprocess.check_output(where, env=env, text=True).startswith(str(package))

    done = command(*TRAIN, "hydra.run.dir=run", env=env | {"MUJOCO_GL": "disabled"})
    assert done.returncode == 0, done.stderr
    assert any(Path("run/figures").iterdir())
    assert not [path for path in Path("tmp").rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    "words",
    [
        ["agent=pid", "hydra.run.dir=s"],
        ["agent=ddpg_pid", "hydra.run.dir=s"],
        ["agent=ddpg_pid", "-m", "hydra.sweep.dir=s", "hydra.sweep.subdir=0"],
    ],
    ids=["beside a result", "to start from", "in a sweep"],
)
def test_sigterm_stops_the_tuning_of_a_baseline(words):
    """No shipped PID is for this world. Progress is shown at every generation, to know when."""
    eager = (
        "from quad_mj.commands import main, terminal; terminal.LINE_EVERY_S = 0; exit(main.main())"
    )
    words = [sys.executable, "-c", eager, "train", *words, "world.lag=0.01", "threads=1"]
    with started(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert any("tuning " in line for line in process.stdout)
        process.terminate()
        assert "quad-mj resume s" in process.communicate()[1]
    assert process.returncode == 130 and not any(
        path.stem in ("linear", "pid_tuned") for path in Path("s").rglob("*.json")
    )
