import logging
import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")

import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import shortcuts
from hypothesis import settings

from quad_mj.commands.main import main, tune_process
from quad_mj.common import files
from quad_mj.control import jit
from quad_mj.runs import config
from quad_mj.runs.settings import Settings
from quad_mj.sim.conditions import Conditions, Imu
from quad_mj.sim.simulator import Simulator
from quad_mj.training.job import new_run as create_run

# A shell starts background jobs with Ctrl-C ignored, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

tune_process()
files.usable_cores = lambda: 1  # the other cores have their own tests, and idle threads spin

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

SILENT = Imu(gyro_mean_deg_s=(0, 0, 0), gyro_std_deg_s=(0, 0, 0), accelerometer_std_m_s2=0)
LAB = Path(__file__).parent / "lab"
QUAD_MJ = [sys.executable, "-m", "quad_mj"]
HURRIED = [sys.executable, shortcuts.__file__]
TINY = {
    "ppo_penalty": ["steps=2048", "agent.envs=32", "agent.minibatch=256"],
    "sac": ["steps=640", "agent.envs=8", "agent.warmup=64", "agent.batch=32"],
    "ddpg_pid": ["steps=640", "agent.envs=8", "agent.warmup=64", "agent.critic_warmup=4"],
}
TINY["ppo_clip"] = TINY["ppo_penalty"]


def make_conditions(airframe="racer", **changes):
    found = Settings(config.changed(config.default(), {"airframe": airframe, **changes}))
    return Conditions(found.airframe.read(), found.imu, found.world, found.threads or 1)


def quiet_conditions(airframe="racer", **changes):
    return replace(make_conditions(airframe, **changes), imu=SILENT)


def simulator(conditions, count=1, pinned=False, rotor_speed=0.0, dt=0.001):
    sim = Simulator(conditions, count, dt, pinned=pinned)
    sim.seed(0)
    sim.reset(np.arange(count), rotor_speed)
    return sim


def new_run(folder, *overrides):
    """A run that is ready to train, made without the command."""
    return create_run(config.compose(["threads=1", *overrides]), folder)


def command(*words, program=QUAD_MJ, **options):
    """`quad-mj` in a process of its own. That takes seconds, so prefer the fixture `cli`."""
    return subprocess.run([*program, *map(str, words)], capture_output=True, text=True, **options)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def in_the_lab(in_an_empty_folder, monkeypatch):
    """The folder holds a researcher's own code, which is forgotten afterwards."""
    shutil.copytree(LAB, ".", dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in [name for name in sys.modules if name.startswith(("my_lab", "faulty"))]:
        del sys.modules[name]


@pytest.fixture
def no_preflight(monkeypatch):
    """For a test of what an export writes, since the preflight flies for several seconds."""
    monkeypatch.setattr("quad_mj.export.preflight.check", lambda controller, conditions: None)


@pytest.fixture
def few_flights(monkeypatch):
    shortcuts.fly_few(monkeypatch.setattr)


@pytest.fixture
def blank_figures(monkeypatch):
    shortcuts.leave_blank(monkeypatch.setattr)


@pytest.fixture
def hurried(few_flights, blank_figures):
    """For a test that trains or evaluates only to get at something else."""


@pytest.fixture
def cli(capsys):
    """Runs a command that must succeed, and returns what it printed."""

    def call(*words):
        code = main(list(map(str, words)))
        printed = capsys.readouterr()
        assert (code, printed.err) == (0, "")
        return printed.out

    return call


@pytest.fixture
def refused(capsys):
    """Runs a command that must fail in one line, and returns the line."""

    def call(*words):
        code = main(list(map(str, words)))
        error = capsys.readouterr().err
        assert code == 1
        assert error.startswith("error: ") and error.count("\n") == 1
        return error

    return call


@pytest.fixture
def caplog(caplog):
    caplog.set_level(logging.WARNING)
    jit._note_once.cache_clear()
    return caplog
