"""What is kept from earlier work is used only where it applies, and is made again if damaged."""

import importlib
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import make_conditions

import quad_mj
from quad_mj.common import cache
from quad_mj.common.kernel import _remove_damaged, kernel
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import Settings
from quad_mj.training.baselines import Baselines

OWN_TASK = """
import numpy as np
import quad_mj
from quad_mj.tasks.task import Costs

class RateTask(quad_mj.RateTask):
    def costs(self, controller, conditions, rng, flights, candidates=1, chatter_budget=None):
        return Costs(np.loadtxt("cost.txt", ndmin=1), None, {})
"""


def task_of(*words):
    return Settings(config.default(*words)).task


@pytest.fixture
def tunings(monkeypatch, tmp_path):
    """The names of the baselines that were tuned. Each keeps its first guess."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    names = []

    def made(self, recipe):
        names.append(recipe.agent.name)
        return recipe.agent.first_guess(self.task, self.conditions)

    monkeypatch.setattr(Baselines, "_made", made)
    return names


@pytest.mark.parametrize(
    "change", ["task.observer_hz=60", "task.observer_delay_s=0.002", "task.commands=pilot"]
)
@pytest.mark.parametrize("airframe", ["racer", "nf1"], ids=["shipped", "cached"])
def test_linear_is_tuned_for_the_runs_own_observation(tunings, change, airframe):
    conditions = make_conditions(airframe)
    Baselines(task_of(), conditions).controller("linear")
    tunings.clear()
    for _ in range(2):
        Baselines(task_of(change), conditions).controller("linear")
    assert tunings == ["linear"]


@pytest.mark.parametrize(
    "name", ["rate/paper_ppo", "rate/flight", "spiral/paper_ddpg", "track/bptt_robust"]
)
def test_a_learners_own_settings_leave_it_the_shipped_baselines(name):
    run = Run.find(name)
    baselines = Baselines(task := run.settings.task, run.conditions)
    assert all(baselines.shipped(name) for name in task.benchmark().baselines)


def test_a_run_in_the_robust_world_stands_beside_the_observer_made_for_it():
    baselines = Baselines(task_of("agent=pid", "world=robust"), make_conditions(world="robust"))
    assert baselines.shipped("linear") == Run.find("rate/linear_robust")


@pytest.mark.parametrize("name", ["rate/pid", "rate/betaflight", "spiral/pid", "track/pid_tuned"])
def test_no_cost_reads_what_its_task_calls_untuned(name):
    run, read, replaced = Run.find(name), set(), set()
    task = run.settings.task

    class Watched(type(task)):
        def __getattribute__(self, member):
            read.add(member)
            return super().__getattribute__(member)

        def model_copy(self, update):
            replaced.update(update)
            return super().model_copy(update=update)

    watched = Watched.model_construct(**dict(task))
    read.clear()
    watched.costs(run.controller(), run.conditions, np.random.default_rng(0), flights=1)
    assert "costs" in read and not (read - replaced) & task.untuned


def test_a_subclass_shares_our_baselines_unless_it_changes_their_tuning():
    class Scored(quad_mj.RateTask):
        more: int = 1

        def benchmark(self, **options): ...

    class Searched(Scored):
        def pid_search(self, conditions): ...

    shared, own = (
        Baselines(kind(**dict(task_of())), make_conditions()) for kind in (Scored, Searched)
    )
    assert shared.shipped("pid_tuned") and not own.shipped("pid_tuned")


def test_an_edit_to_a_users_task_or_to_its_data_tunes_anew(tunings, monkeypatch):
    monkeypatch.syspath_prepend(".")
    for steps, cost, count in ((1, 5, 1), (1, 5, 1), (22, 5, 2), (22, 6, 3)):
        Path("own_task.py").write_text(OWN_TASK.format(steps))
        Path("cost.txt").write_text(str(cost))
        importlib.invalidate_caches()
        task = importlib.import_module("own_task").RateTask(**dict(task_of()))
        Baselines(task, make_conditions()).controller("pid_tuned")
        del sys.modules["own_task"]
        assert len(tunings) == count


def test_two_paths_of_one_name_share_no_baseline(tunings, monkeypatch):
    usual = task_of("task=track")
    monkeypatch.setattr(type(usual), "validation_flights", 1)
    for speed in (0.1, 0.2, 0.1):
        own = {"trajectory": lambda t, speed=speed: np.outer(np.sin(t), [speed, 0, 0])}
        task = type(usual)(**usual.model_dump() | own)
        Baselines(task, make_conditions("cruiser")).controller("pid_tuned")
    assert len(tunings) == 2


@pytest.mark.parametrize(
    "damage", [b"", b'{"format": 2, "air', b"\xff\0\0", b"[]", b'{"format":2}']
)
def test_a_damaged_baseline_is_tuned_again(tunings, damage):
    baselines = Baselines(task_of(), make_conditions("nf1"))
    gains = baselines.controller("pid_tuned").gains
    (path,) = cache.folder("baselines").glob("*.json")
    path.write_bytes(damage)
    for _ in range(2):
        assert baselines.controller("pid_tuned").gains == pytest.approx(gains)
    assert len(tunings) == 2


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_kernel_is_compiled_again(suffix):
    Path("kernels.py").write_text("def twice(x):\n    return 2 * x\n")
    function = runpy.run_path("kernels.py", run_name=__name__)["twice"]
    for _ in range(2):
        _remove_damaged.cache_clear()  # as in a new process
        twice = kernel(function)
        assert twice(2) == 4
        (path,) = Path(twice.stats.cache_path).glob(f"*.{suffix}")
        path.write_bytes(path.read_bytes()[:50])


def test_an_edit_to_a_users_config_is_seen_by_the_same_process():
    Path("conf/task").mkdir(parents=True)
    for hertz in (20, 30):
        own = f"defaults: [rate, _self_]\ntask: {{observer_hz: {hertz}}}"
        Path("conf/task/own.yaml").write_text(f"# @package _global_\n{own}")
        assert task_of(*config.search_path("conf"), "task=own").observer_hz == hertz


def test_a_compiled_update_that_cannot_be_loaded_is_compiled_again(monkeypatch, tmp_path):
    """The error is the one that Inductor raises for a cut-off file."""
    from quad_mj.agents.updates import Compiled

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (entry := cache.folder("torch") / "entry.py").touch()

    def code(x):
        if entry.exists():
            raise RuntimeError(f"Failed to import {entry}\nSyntaxError: invalid syntax")
        return 2 * x

    assert Compiled.__call__(SimpleNamespace(code=code, state=[]), 2) == 4
