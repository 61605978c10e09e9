import os
import random
import resource
import shutil
import signal
import subprocess
import time
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import QUAD_MJ, TINY, command, new_run
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import quad_mj
from quad_mj.common import files
from quad_mj.common.errors import Interrupted, QuadError
from quad_mj.runs.run import Run
from quad_mj.training import checkpoint, job
from quad_mj.training.learning import Training
from quad_mj.training.monitor import Monitor

FIXTURE = Path(__file__).parent / "fixtures" / "format_1"
KILLS = int(os.environ.get("QUAD_MJ_KILLS", "1"))  # for each learner
LONGER = {
    "ppo_penalty": ["steps=60000", "agent.envs=32", "agent.minibatch=256"],
    "sac": [*TINY["sac"], "steps=2000", "agent.buffer=500"],
    "ddpg_pid": [*TINY["ddpg_pid"], "steps=2000", "agent.buffer=500"],
    "rl_games": ["steps=40000", "agent.envs=32", "agent.config.minibatch_size=256"],
}


def training_of(run):
    cost = partial(run.settings.task.validation_cost, conditions=run.conditions)
    return Training(run, job.make_env(run, Monitor(run)), cost)


def train(run, stopping=lambda: False):
    return training_of(run).finish(Monitor(run, stopping=stopping)).policy.to_dict()


def assert_same_curve(run, whole):
    for column in whole.curve.keys() - {"seconds"}:
        assert np.array_equal(run.curve[column], whole.curve[column]), column
    events = EventAccumulator(str(run.path / "tensorboard")).Reload().Scalars("reward")
    assert [event.step for event in events] == whole.curve["steps"].tolist()


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


@pytest.mark.parametrize("task", ["rate", "spiral"])
@pytest.mark.parametrize("agent", LONGER)
def test_stopping_again_and_again_changes_nothing(task, agent):
    words = [
        f"task={task}",
        f"agent={agent}",
        *LONGER[agent],
        "world=robust",
        "agent.start_gains=pid",
    ]
    words += [
        "agent.validations=0",
        *["steps=20000"] * (agent == "rl_games" or (task, agent) == ("spiral", "ppo_penalty")),
    ]
    whole, broken = new_run(Path("whole"), *words), new_run(Path("broken"), *words)
    expected = train(whole)
    for stop_at in (3, 11, 17):
        calls = iter(range(10**6))
        with pytest.raises(Interrupted):
            train(broken, lambda calls=calls, stop_at=stop_at: next(calls) >= stop_at)
    assert train(broken) == expected
    assert_same_curve(broken, whole)


@pytest.mark.parametrize("agent", LONGER)
def test_sigkill_at_random_moments_changes_nothing(agent):
    """A checkpoint follows every iteration, and every other kill waits for one to be under way."""
    words = [f"agent={agent}", *LONGER[agent], "agent.validations=2", "checkpoint_seconds=0"]
    whole, killed = new_run(Path("whole"), *words[:-1]), new_run(Path("killed"), *words)
    expected, chance = train(whole), random.Random(0)
    for kill in range(KILLS):
        steps = killed.result.get("env_steps", 0)
        with subprocess.Popen([*QUAD_MJ, "resume", "killed"], stdout=subprocess.DEVNULL) as process:
            wait_for(lambda steps=steps: killed.result.get("env_steps", 0) > steps)
            time.sleep(chance.uniform(0, 0.3 / KILLS))
            wait_for(lambda kill=kill: kill % 2 or Path("killed/.checkpoint.npz.partial").exists())
            process.kill()
        assert killed.result["env_steps"] < killed.settings.steps
    killed.settings.checkpoint_seconds = 3600  # no more kills will come
    assert train(killed) == expected
    assert_same_curve(killed, whole)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_a_checkpoint_and_says_how_to_go_on(number):
    words = [*QUAD_MJ, "train", "agent=sac", "steps=1000000000", "hydra.run.dir=my run"]
    with subprocess.Popen(
        words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        wait_for(Path("my run/tensorboard").exists)
        with pytest.raises(QuadError, match="another process"):
            job.finish(Run(Path("my run")))
        process.send_signal(number)
        assert "quad-mj resume 'my run'" in process.communicate(timeout=60)[1]
    assert process.returncode == 130 and Run(Path("my run")).result["env_steps"] > 0


def stopped_run():
    run = new_run(Path("run"), *TINY["ppo_penalty"])
    with pytest.raises(Interrupted):
        train(run, stopping=lambda: True)
    return run


def test_a_full_disk_is_named_and_the_last_checkpoint_survives(hurried):
    run = stopped_run()
    before = run.checkpoint.read_bytes()
    limit = (len(before) // 2,) * 2
    done = command(
        "resume", "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    )
    assert done.stderr == "error: cannot write run/checkpoint.npz: File too large\n"
    assert run.checkpoint.read_bytes() == before
    job.finish(run)
    assert run.result["status"] == "done"


@pytest.mark.parametrize("name", ["checkpoint.npz", "config.yaml", "result.json", "airframe.xml"])
def test_a_cut_off_file_is_named(refused, name):
    path = stopped_run().path / name
    path.write_bytes(cut := path.read_bytes()[: path.stat().st_size // 2])
    assert name in refused("resume", "run")
    assert path.read_bytes() == cut


LEAVES = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.sampled_from(["", "dict", "é"]),
    st.sampled_from([np.float32(0.1), np.int8(3), np.ones((0, 2), bool), np.arange(3.0)]),
    st.sampled_from([torch.tensor(2), torch.ones(2, 1, dtype=torch.float64)]),
)


def containers(items):
    keys = st.integers(0, 2) | st.sampled_from(["0", "a/b", "tree", "file"])
    return st.lists(items) | st.lists(items).map(tuple) | st.dictionaries(keys, items)


@given(st.recursive(LEAVES, containers, max_leaves=8))
def test_a_checkpoint_gives_back_any_state_with_its_types(state):
    checkpoint.save(path := Path("checkpoint.npz"), {"state": state})
    assert repr(checkpoint.load(path)["state"]) == repr(state)


def test_a_pickle_in_a_checkpoint_is_not_loaded():
    np.savez("checkpoint.npz", tree=np.array([print], object))
    with pytest.raises(QuadError, match=r"checkpoint\.npz is malformed"):
        checkpoint.load(Path("checkpoint.npz"))


def test_folders_made_in_the_same_second_differ():
    assert len({files.output_folder(None, "sweep") for _ in range(20)}) == 20


def test_a_moved_run_repeats_itself_without_its_airframe_file(cli, hurried):
    shutil.copy(files.ASSETS / "airframes/racer.xml", "mine.xml")
    cli("train", *TINY["ppo_penalty"], "airframe.mjcf=mine.xml", "hydra.run.dir=first")
    Path("mine.xml").unlink()
    Path("first").rename("moved é")
    cli("repeat", "moved é", "--out", "again")
    assert Path("again/controller.json").read_text() == Path("moved é/controller.json").read_text()


@pytest.mark.parametrize("payload", ["${oc.env:HOME}", "!!python/object/apply:os.mkdir [hacked]"])
def test_nothing_in_a_runs_config_is_executed(refused, payload):
    run = new_run(Path("run"), "agent=pid")
    text = (run.path / "config.yaml").read_text()
    (run.path / "config.yaml").write_text(text.replace("seed: 0", f"seed: {payload}"))
    error = refused("resume", "run")
    assert "config.yaml" in error and os.environ["HOME"] + ":" not in error
    assert not Path("hacked").exists()


def test_format_1_runs_still_open(cli, blank_figures):
    shutil.copytree(FIXTURE, "old")
    done = Run(Path("old/done"))
    cli("eval", "old/done", "--out", "eval")
    assert Run(Path("eval")).result["metrics"] == pytest.approx(done.result["metrics"], rel=0.02)
    for stopped in ("old/stopped", "old/stopped_spiral"):
        rows = Run(Path(stopped)).curve["reward"].tolist()
        with np.load(Path(stopped, "checkpoint.npz")) as saved:
            learner = training_of(Run(Path(stopped))).learner
            assert learner.steps == Run(Path(stopped)).result["env_steps"]
            for name in ("actor", "critic"):
                weights = getattr(learner, f"{name}_optimizer").vector.tolist()
                assert sorted(weights) == sorted(saved[f"learner/{name}/parameters"])
        cli("resume", stopped)
        assert Run(Path(stopped)).curve["reward"].tolist()[: len(rows)] == rows
        assert all(np.isfinite(column).all() for column in Run(Path(stopped)).curve.values())
        assert quad_mj.load_controller(stopped).controller.policy is not None
    assert "ppo_penalty" in cli("report", "old")
    assert done.flight["quat"].shape == (600, 4)  # cut short, to keep the fixture small
