"""A researcher's own code, from tests/lab, through the commands."""

import csv
import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import HURRIED, LAB, TINY, command

import quad_mj
from quad_mj.common.errors import Interrupted
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.training import job
from quad_mj.training.monitor import Monitor

PAGE = (Path(__file__).parents[1] / "docs/extending.md").read_text()
PROBLEMS = (Path(__file__).parents[1] / "docs/problems.md").read_text()
HEAT = ["+reward_terms.heat=my_lab:heat", "+reward.heat=0.1"]
GATED = ["agent.actor_network._target_=my_lab.network.Gated"]
OWN_LEARNER = ["agent=random_search", "agent.envs=8", "steps=1600"]
EVERYTHING = {
    "network": ["task=sines", *HEAT, *GATED, *TINY["ppo_penalty"]],
    "learner": ["task=sines", *HEAT, *OWN_LEARNER],
}


pytestmark = pytest.mark.usefixtures("in_the_lab")


def test_the_manual_shows_these_very_files():
    shown = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", PAGE + PROBLEMS, re.S | re.M))
    files = [*LAB.glob("my_lab/[a-z]*.py"), *LAB.glob("conf/*/*.yaml")]
    files = [path for path in files if path.stem != "gates"]  # which is linked
    assert shown == {path.relative_to(LAB).as_posix(): path.read_text() for path in files}


@pytest.mark.parametrize("block", re.findall(r"```sh\n(.*?)```", PAGE, re.S), ids=lambda b: b[8:50])
def test_the_manuals_commands_work(cli, block, hurried):
    for line in block.splitlines():
        words = shlex.split(line)[1:]
        printed = cli(*words, *["hydra/launcher=basic"] * ("-m" in words))
        assert "MAE (deg/s)" in printed
        assert "my_lab:Mine" in printed or "Mine" not in block


def test_the_manuals_python_works(capsys, blank_figures):
    sys.path.append(str(Path.cwd()))
    (snippet,) = re.findall(r"## From Python\n\n```python\n(.*?)```", PAGE, re.S)
    exec(snippet, found := {})
    assert found["result"].metrics["mae_deg_s"] < found["result"].beside["rate/pid"]["mae_deg_s"]
    assert found["result"].flight["rate"].shape == (4608, 3)
    assert (found["run"].config["reward"]["oscillation"], found["run"].config["seed"]) == (1, 3)


def test_a_controller_is_called_at_its_own_dt_with_the_inputs_that_it_names():
    calls = []

    class Probe:
        task, dt, inputs = "rate", 0.004, ("accel", "rotor_speed", "collective")

        def reset(self, n):
            calls.clear()

        def __call__(self, **inputs):
            calls.append({name: values.shape for name, values in inputs.items()})
            return np.full((1, 4), len(calls) % 2 * 0.1)

    throttle = quad_mj.evaluate(Probe()).flight["throttle"]
    assert calls == [{"accel": (1, 3), "rotor_speed": (1, 4), "collective": (1,)}] * 1152
    assert throttle[:12, 0].tolist() == [0.1] * 4 + [0] * 4 + [0.1] * 4


@pytest.mark.parametrize("dt", [0.00025, 0.0025, 1 / 300])
def test_any_dt_flies_the_same_benchmark(dt):
    class Roller:  # a steady torque, which no dt can change
        task, inputs = "rate", ()
        reset = lambda self, n: None  # noqa: E731
        __call__ = lambda self: [[0.5, 0.5, 0.5001, 0.5001]]  # noqa: E731

    slow, other = Roller(), Roller()
    slow.dt, other.dt = 0.001, dt
    expected, found = (quad_mj.evaluate(each).flight for each in (slow, other))
    assert found["rate"] == pytest.approx(expected["rate"], abs=2e-4)
    assert np.abs(found["setpoint"] - expected["setpoint"]).any(axis=1).sum() <= 2


def test_the_preview_is_the_reference_at_those_times():
    seen = []

    class Watcher:
        task, dt, inputs, preview_s = "spiral", 0.05, ("ref_ahead", "ref_jerk"), (0, 0.3, 2)

        def reset(self, n):
            pass

        def __call__(self, ref_ahead, ref_jerk):
            seen.append((ref_ahead[0], ref_jerk[0]))
            return np.full((1, 4), 0.62)

    quad_mj.evaluate(Watcher()).flight  # noqa: B018
    for call in (7, 390):
        t = np.minimum(0.05 * call + np.array(Watcher.preview_s), 20)
        ahead, jerk = seen[call]
        assert ahead == pytest.approx(np.c_[t * np.cos(t) / 2, t * np.sin(t) / 2, t / 10], abs=1e-6)
        assert jerk[0] + 1j * jerk[1] == pytest.approx(
            np.exp(1j * t[0]) * (-3 - 1j * t[0]) / 2, rel=1e-3
        )


def swept(*words, **options):
    places = "hydra.launcher.n_jobs=2", "hydra.sweep.dir=s"
    return command("train", "-m", *words, *places, **options)


@pytest.mark.parametrize("case", EVERYTHING)
def test_own_code_sweeps_under_joblib_resumes_exactly_and_reports(cli, refused, case, hurried):
    words = [*EVERYTHING[case], "++agent.validations=0", "threads=1"]
    done = swept("--config-dir", "conf", *words, "seed=0,1", program=HURRIED)
    assert (done.returncode, done.stderr) == (0, "")
    assert (Run(Path("s/1")).curve["reward/heat"] < 0).all()

    stopped = job.new_run(config.compose([*words, "seed=1", *config.search_path("conf")]), "run")
    with pytest.raises(Interrupted):
        job.finish(stopped, Monitor(stopped, stopping=lambda: bool(stopped.curve)))
    assert "--trust-code" in refused("resume", "run")
    cli("resume", "run", "--trust-code")
    assert Path("run/controller.json").read_text() == Path("s/1/controller.json").read_text()
    assert stopped.config["agent"]["name"] in cli("report", "s", "run")


def test_own_controller_sweeps_under_joblib_and_resumes(cli, blank_figures):
    words = ["agent=custom", "agent.code=my_lab:Mine", "+agent.options.kp=0.1,0.4"]
    assert swept(*words).returncode == 0
    weak, strong = (run.metrics for run in Run.under(Path("s")))
    assert strong["rise_ms"] < weak["rise_ms"]
    Path("s/1/result.json").unlink()
    cli("resume", "s/1", "--trust-code")
    assert Run(Path("s/1")).metrics == strong
    assert any("kp=0.4" in row["group"] for row in csv.DictReader(Path("s/report.csv").open()))


TRAP = "import pathlib\npathlib.Path('hacked').touch()\nThing = dict\n"


def stranger(file, old, new):
    Path("faulty.py").write_text(TRAP)
    shutil.copytree(quad_mj.train("agent=pid", out="made").path, "run")
    text = Path("run", file).read_text()
    assert old in text
    Path("run", file).write_text(text.replace(old, new))


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("config.yaml", "quad_mj.tasks.rate.task.RateTask", "faulty.Thing"),
        ("config.yaml", "quad_mj.tasks.baseline.FixedPid", "faulty:Thing"),
        ("config.yaml", "quad_mj.tasks.baseline.FixedPid", "quad_mj.__main__.main"),
        ("config.yaml", "reward_terms: {}", "reward_terms: {tracking: faulty.Thing}"),
        ("config.yaml", "reward_terms: {}", "reward_terms: {name: 'faulty:Thing'}"),
        ("config.yaml", "  gains:\n", "  gains:\n    x: [{_target_: faulty.Thing}]\n"),
        ("controller.json", "RatePid", "faulty:Thing"),
    ],
)
def test_opening_a_strangers_run_executes_nothing(cli, refused, file, old, new, hurried):
    stranger(file, old, new)
    commands = [
        ["eval"],
        ["export", "--format", "c"],
        ["repeat"],
        ["resume"],
        ["view", "--video", "a.mp4"],
    ]
    for words in commands[: 2 if file == "controller.json" else None]:
        assert "--trust-code" in refused(words[0], "run", *words[1:])
    with pytest.raises(quad_mj.QuadError, match="outside code"):
        quad_mj.load_controller("run")
    assert "pid" in cli("report", "run")
    assert not Path("hacked").exists()


@pytest.mark.parametrize(
    "agent",
    [
        {"_target_": "quad_mj.tasks.baseline.Custom", "code": "faulty.Thing", "options": {}},
        {"_target_": "quad_mj.tasks.baseline.Custom", "code": "faulty", "options": {}},
        {
            "_target_": "quad_mj.training.tuning.Tuned",
            **{"generations": 1, "population": 4, "flights": 1, "search": "faulty.Thing"},
        },
    ],
)
def test_our_own_components_import_nothing_for_a_stranger(refused, agent, hurried):
    stranger("config.yaml", "seed: 0", "seed: 0")
    edited = Run(Path("run")).config | {"agent": agent | {"name": "x"}}
    Path("run/config.yaml").write_text(json.dumps(edited))
    refused("repeat", "run")
    assert not Path("hacked").exists()


@pytest.mark.parametrize("name", ["faulty.Thing", "faulty:Thing"])
@pytest.mark.parametrize(
    ("shipped", "key"),
    [("spiral/sac", "draw_mission"), ("track/sac", "trajectory"), ("track/sac", "inner")],
)
def test_a_tasks_own_settings_import_nothing_for_a_stranger(refused, shipped, key, name):
    Path("faulty.py").write_text(TRAP)
    edited = Run(shutil.copytree(Run.find(shipped).path, Path("run"))).config
    edited["task"][key] = name
    Path("run/config.yaml").write_text(json.dumps(edited))
    refused("repeat", "run")
    assert not Path("hacked").exists()


FAULTY = """
import numpy as np
from my_lab import Mine
from my_lab.task import Sines

class Narrow(Mine):
    def __call__(self, gyro, setpoint): return gyro
class Nan(Mine):
    def __call__(self, gyro, setpoint): return np.full((len(gyro), 4), np.nan)
class Raises(Mine):
    def __call__(self, gyro, setpoint): return 1 / 0
class Blind(Mine):
    inputs = ("pos",)
class Typo(Mine):
    inputs = ("giro",)
class Idle(Mine):
    dt = 0
class Empty(Sines):
    def draw_commands(self, rng, count, airframe): return None
def wide(step): return step.throttle
def nan(step): return np.full(len(step.rate), np.nan)
def misspelt(step): return step.throtle
"""


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("faulty:Narrow", "shape (64, 4), but gave shape (64, 3)"),
        ("faulty:Nan", "not finite"),
        ("faulty:Raises", "ZeroDivisionError: division by zero (faulty.py, line 11)"),
        ("faulty:Blind", "asks for pos"),
        ("faulty:Typo", "giro"),
        ("faulty:Idle", "dt=0"),
        ("faulty:Absent", "cannot import"),
        ("absent:Mine", "No module named 'absent'"),
    ],
)
def test_a_mistake_in_a_controller_names_it_and_writes_nothing(refused, name, cause):
    Path("faulty.py").write_text(FAULTY)
    error = refused("eval", name)
    assert name in error and cause in error and not Path("outputs").exists()


@pytest.mark.parametrize(
    ("words", "name", "cause"),
    [
        (["+reward_terms.x=faulty:wide", "+reward.x=1"], "faulty:wide", "shape (32,)"),
        (["+reward_terms.x=faulty:nan", "+reward.x=1"], "faulty:nan", "not finite"),
        (["+reward_terms.x=faulty:misspelt", "+reward.x=1"], "faulty:misspelt", "no throtle"),
        (["+reward_terms.x=faulty:absent", "+reward.x=1"], "faulty:absent", "cannot import"),
        (["+reward_terms.x=my_lab:heat"], "reward_terms.x", "no weight"),
        (["task=sines", "task._target_=faulty.Empty"], "faulty:Empty", "NoneType"),
        (["task=sines", "task.highest_hz=fast"], "task.highest_hz", "number"),
        (["task._target_=my_lab.absent.Task"], "my_lab.absent.Task", "cannot import"),
        (["agent=random_search", "+agent.horizn=1"], "agent.horizn", "unknown key"),
    ],
)
def test_a_mistake_in_training_code_names_it(refused, words, name, cause, hurried):
    Path("faulty.py").write_text(FAULTY)
    error = refused("train", "--config-dir", "conf", *words, "agent.envs=32", "steps=4096")
    assert name in error and cause in error
    assert not any(run.result["status"] == "done" for run in Run.under(Path()))


def test_the_envs_can_be_made_inside_a_users_own_hydra_app():
    Path("app.py").write_text(
        "import gymnasium, hydra\n"
        "with hydra.initialize('conf', version_base='1.2'):\n"
        "    gymnasium.make('quad_mj:QuadRate-v0')\n"
        "    print(hydra.compose('agent/random_search').agent.lr)\n"
    )
    assert os.popen(f"{shlex.quote(sys.executable)} app.py").read() == "0.2\n"
