import json
import os
from pathlib import Path

import numpy as np
import pytest
from conftest import TINY, command, new_run
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import quad_mj
from quad_mj.common.errors import Diverged
from quad_mj.common.files import CONF
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.tasks.rate.ziegler_nichols import ultimate_gain
from quad_mj.training import job
from quad_mj.training.learning import Training
from quad_mj.training.monitor import Monitor


def train_only(folder, *overrides):
    run = new_run(Path(folder), *overrides, "agent.validations=0")
    monitor = Monitor(run)
    return Training(run, job.make_env(run, monitor), None).finish(monitor), run


def outputs(controller):
    observation = np.random.default_rng(0).normal(size=(8, controller.architecture.features))
    return controller.policy(observation)


def test_a_run_shows_its_table_and_fills_its_folder():
    done = command("train", *TINY["ppo_penalty"], "hydra.run.dir=run", "threads=1")
    assert (done.returncode, done.stderr) == (0, "")
    assert all(row in done.stdout for row in ("ppo_penalty", "pid ", "pid_tuned", "study's PPO"))
    assert os.listdir() == ["run"]
    assert {path.as_posix() for path in Path("run").rglob("*.png")} == {
        f"run/figures/{name}.png" for name in ("learning_curve", "step_response", "motors")
    }
    run = Run(Path("run"))
    assert [run.result[key] for key in ("format", "status", "env_steps")] == [3, "done", 2048]
    assert json.loads(Path("run/provenance.json").read_text())["versions"]["rl-games"] == "1.6.5"
    assert run.flight["accelerometer"].shape == (4608, 3)
    logged = EventAccumulator("run/tensorboard").Reload().Scalars("reward/log_tracking")
    assert [event.value for event in logged] == pytest.approx(run.curve["reward/log_tracking"])
    assert quad_mj.load_controller("run").dt == 0.001


@pytest.mark.parametrize("task", ["rate", "spiral"])
@pytest.mark.parametrize("agent", TINY)
@pytest.mark.parametrize("reward", ["paper", "tuned"])
@pytest.mark.parametrize("action", ["motors", "gains"])
def test_every_task_learner_and_reward_takes_real_steps(task, agent, reward, action):
    words = [f"task={task}", f"agent={agent}", f"reward={reward}", f"agent.action={action}"]
    controller, run = train_only("run", *words, *TINY[agent])
    assert controller.architecture.actions == (
        4 if action == "motors" else {"rate": 9, "spiral": 15}[task]
    )
    assert np.isfinite(outputs(controller)).all() and run.curve["value_loss"][-1] > 0
    assert {f"reward/{term}" for term in run.config["reward"]} <= run.curve.keys()


@pytest.mark.parametrize("agent", ["ppo_penalty", "sac", "ddpg_pid"])
def test_a_seed_decides_the_weights_seed_zero_too(agent):
    first, again, other = (
        outputs(train_only(f"run{n}", f"agent={agent}", *TINY[agent], f"seed={seed}")[0])
        for n, seed in enumerate((0, 0, 1))
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_default_ppo_beats_the_published_row_after_a_short_training(blank_figures):
    job.finish(run := new_run(Path("run"), "steps=400000"))
    metrics = run.result["metrics"]
    assert metrics["settling_ms"] < 27 and metrics["overshoot_pct"] < 10
    assert max(metrics["throttle"], metrics["idle_throttle"]) <= 0.5


def test_tuning_improves_on_its_first_guess_within_the_chatter_budget(blank_figures):
    words = ["agent=pid_tuned", "agent.chatter_budget=0.008", "agent.flights=4", "steps=1500000"]
    job.finish(run := new_run(Path("run"), *words))
    assert run.result["metrics"]["chatter"] < 0.0085 and run.result["metrics"]["mae_deg_s"] < 0.8


def test_ziegler_nichols_finds_the_ultimate_gain_that_theory_gives():
    run = new_run(Path("run"), "agent=pid_zn")
    gain, period = ultimate_gain(run.conditions, axis=0)
    # rate' = G × speed behind a lag: the sampled loop z² − (1 + p) z + p + K G dt (1 − p) rings
    # when its constant term reaches 1.
    plant, pole = 4 * 0.4889 * 633.8 * np.degrees(1) / 1000, np.exp(-1 / 30)
    assert gain == pytest.approx(1 / (plant * 0.001), rel=0.02)
    assert period == pytest.approx(0.002 * np.pi / np.arccos((1 + pole) / 2), rel=0.02)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["agent.lrr=1"], "unknown key agent.lrr; the keys there are action"),
        (["+agent.lrr=1"], "unknown key agent.lrr; the keys there are action"),
        (["+sed=1"], "unknown key sed"),
        (["agent=ppo"], "there is no agent ppo: choose from"),
        (["experiment=fligt"], "there is no experiment fligt"),
        (["agent.lr=-1"], "agent.lr=-1: it must be greater than 0"),
        (["agent.lr=nan"], "agent.lr"),
        (["steps=true"], "steps=True"),
        (["agent.gamma=1.5"], "agent.gamma=1.5"),
        (["agent.minibatch=1000"], "minibatch 1000 must divide"),
        (["agent.envs=100000000"], "agent.envs=100000000"),
        (["agent=sac", "agent.buffer=1e12"], "agent.buffer"),
        (["reward.oscillation=-1"], "reward.oscillation=-1"),
        (
            ["reward.safety=1"],
            "unknown key reward.safety; the keys there are collective, log_tracking",
        ),
        (
            ["task=spiral", "+reward.passive=1"],
            "unknown key reward.passive; the keys there are action_change, body_rate",
        ),
        (["task=spiral", "agent=pid_zn"], "no ultimate gain"),
        (["agent=pid", "agent.gains.roll=[1,2]"], "agent.gains.roll"),
        (["airframe.mjcf=absent.xml"], "no file absent.xml"),
        (["seed=0,1"], "add -m"),
        (["seed"], "write key=value"),
        (["seed=${nothing}"], "nothing"),
    ],
)
def test_a_mistake_is_named_in_one_line_and_nothing_is_written(refused, words, cause):
    assert cause in refused("train", *words)
    assert not os.listdir()


@pytest.mark.parametrize("name", ["é (1)", "a=b&c<d", "50% $x", "it's"])
def test_a_folder_may_have_any_name(name):
    words = config.with_paths_quoted([f"hydra.run.dir={name}", "seed=1"])
    assert config.resolved(config.compose(words), "hydra.run.dir") == name


def test_cuda_without_a_gpu_is_refused(refused, monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert "finds no GPU" in refused("train", "device=cuda")


@pytest.mark.parametrize("words", [["hydra.run.dir=mine"], ["-m", "hydra.sweep.dir=mine"]])
def test_an_occupied_folder_is_left_alone(refused, words):
    Path("mine").mkdir()
    Path("mine/config.yaml").write_text("precious")
    assert "mine is already in use" in refused("train", "agent=pid", *words)
    assert [(path.name, path.read_text()) for path in Path("mine").iterdir()] == [
        ("config.yaml", "precious")
    ]


@pytest.mark.parametrize("words", [["agent.lr=1e30"], ["reward.tracking=1e300"]])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_nan_in_training_fails_the_run(words):
    run = new_run(Path("run"), *TINY["ppo_penalty"], *words)
    with pytest.raises(Diverged):
        job.finish(run)
    assert (run.result["status"], run.result["metrics"]) == ("failed", {})
    with pytest.raises(quad_mj.QuadError, match="its status is failed"):
        quad_mj.load_controller("run")


def test_the_default_runs_recipe_is_for_its_own_problem_alone():
    def agent(words):
        return config.default(*words.split())["agent"]

    for words in ("", "seed=3 steps=9000", "task=rate", "agent.lr=0.001"):
        assert agent(words)["optimizer"] == "soap"
    general = agent("hydra/recipe=general")
    assert general["optimizer"] == "adam"
    assert agent("agent=ppo_clip") == general | {"name": "ppo_clip", "loss": "clip"}
    edits = "airframe.mjcf=a.xml", "task.observation=published", "++reward.oscillation=10"
    for words in (*edits, "airframe=cruiser", "task=flight", "reward=paper"):
        assert agent(words) == general
    assert agent("agent._target_=my_loss.WithEntropy")["final_std"] is None
    for words in ("world=robust", "experiment=paper_ppo", "experiment=paper_ppo world.lag=0.1"):
        assert agent(words)["huber"] is None


def test_every_recipe_names_a_real_pair_and_every_experiment_composes():
    """Hydra would silently skip a misspelt one."""
    tasks, agents, worlds = (
        {path.stem for path in CONF.glob(f"{group}/*.yaml")} for group in ("task", "agent", "world")
    )
    recipes = {(path.stem, path.parent.name) for path in CONF.glob("agent/*/*")}
    pairs = {(task, agent) for task in tasks - {"flight"} for agent in agents}
    assert (
        recipes <= pairs
        and {path.name for path in CONF.glob("world/*/") if path.is_dir()} <= worlds
    )
    assert {tuple(path.stem.split("_", 1)) for path in CONF.glob("world/*/*")} <= pairs
    for task, agent in recipes:
        words = [f"task={task}", f"agent={agent}", "experiment=robust"]
        settings = config.to_settings(config.compose(words), 1)
        assert (settings.world.lag, settings.task.name, settings.agent.name) == (0.3, task, agent)
    for path in CONF.glob("experiment/*.yaml"):
        assert config.to_settings(config.compose([f"experiment={path.stem}"]), 1).preflight()


def test_steps_means_what_it_says_for_a_tuner_on_any_craft_in_any_world(hurried):
    words = ["agent=pid_tuned", "agent.population=4", "agent.flights=2", "steps=30000"]
    run = quad_mj.train(*words, world={"lag": 0.1}, airframe="nf1", threads=1)
    assert run.curve["steps"][-2] < 30000 <= run.curve["steps"][-1] == run.result["env_steps"]


@pytest.mark.parametrize(
    ("former", "place"),
    [
        ("recipe/rate_sac.yaml", "agent/<agent>/<task>.yaml"),
        ("world_recipe/rate_sac_robust.yaml", "world/<world>/<task>_<agent>.yaml"),
        ("weights/rate_tuned.yaml", "reward/<reward>/<task>.yaml"),
    ],
)
def test_a_config_folder_with_a_former_group_is_refused(refused, former, place):
    (file := Path("mine", former)).parent.mkdir(parents=True)
    file.write_text("steps: 5\n")
    assert f"mine/{place}" in refused("train", "agent=sac", "--cfg", "--config-dir", "mine")
    assert f"mine/{place}" in refused("eval", "rate/pid", "--config-dir", "mine")
    with pytest.raises(quad_mj.QuadError, match=f"{file.parent} is no longer read"):
        quad_mj.train(config_dir="mine")
