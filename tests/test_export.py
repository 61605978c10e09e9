import ctypes
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from conftest import TINY, new_run, quiet_conditions

import quad_mj
from quad_mj.analysis import benchmark
from quad_mj.runs import Run
from quad_mj.tasks.make import make_conditions
from quad_mj.training import job

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-O2"]
POINTER = ctypes.POINTER(ctypes.c_float)


def compiled(folder):
    source, library = Path(folder, "quad_controller.c"), Path(folder, "controller.so").resolve()
    subprocess.run(["cc", *STRICT, "-shared", "-fPIC", source, "-o", library, "-lm"], check=True)
    return ctypes.CDLL(library)


def floats(array):
    return np.ascontiguousarray(array, np.float32).ctypes.data_as(POINTER)


class Exported:
    """A whole exported rate controller, as a pilot for the benchmark."""

    task, dt = "rate", 0.001

    def __init__(self, cli, name, kind, *words):
        cli("export", name, "--format", "onnx", "--out", "out", "--force", *words)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession("out/quad_controller.onnx", options)
        self.sizes = {each.name: each.shape[1] for each in self.session.get_inputs()}
        self.step = getattr(self, f"step_{kind}")
        if kind == "c":
            cli("export", name, "--format", "c", "--out", "out", *words)
            self.library = compiled("out")

    def reset(self, count):
        self.memory = np.zeros((count, self.sizes["memory"]), np.float32)
        self.rows = {name: np.zeros((count, 4), np.float32) for name in ("gyro", "setpoint", "out")}
        self.pointers = [
            [floats(x[n]) for x in (self.memory, *self.rows.values())] for n in range(count)
        ]

    def signals(self):
        return {}

    def step_onnx(self, sensors):
        given = {**sensors, "memory": self.memory}
        feed = {
            name: np.float32(given[name]).reshape(-1, size) for name, size in self.sizes.items()
        }
        throttle, self.memory = self.session.run(["throttle", "next_memory"], feed)
        return throttle

    def step_c(self, sensors):
        self.rows["gyro"][:, :3], self.rows["setpoint"][:, :3] = (
            sensors["gyro"],
            sensors["setpoint"],
        )
        for (*inputs, out), collective in zip(self.pointers, sensors["collective"], strict=True):
            inputs += [ctypes.c_float(collective)] * ("collective" in self.sizes)
            self.library.quad_controller_step(*inputs, out)
        return self.rows["out"].copy()


def replayed(pilot, flight, signs=1):
    pilot.reset(1)
    readings = zip(
        flight["gyro"] * signs, flight["setpoint"] * signs, flight["collective"], strict=True
    )
    names = ("gyro", "setpoint", "collective")
    return np.array(
        [
            pilot.step({k: np.array([v]) for k, v in zip(names, row, strict=True)})[0]
            for row in readings
        ]
    )


@pytest.mark.parametrize("kind", ["c", "onnx"])
@pytest.mark.parametrize("name", ["rate/ppo_penalty", "rate/sac", "rate/flight"])
def test_matches_python_over_a_whole_flight(cli, kind, name):
    flight = benchmark.record(quad_mj.load_controller(name), make_conditions(threads=1))
    assert np.abs(replayed(Exported(cli, name, kind), flight) - flight["throttle"]).max() < 1e-4


@pytest.mark.parametrize("kind", ["c", "onnx"])
def test_gives_the_same_benchmark_in_closed_loop(cli, kind):
    found = benchmark.measure(Exported(cli, "rate/ppo_penalty", kind), make_conditions(threads=1))
    assert found == pytest.approx(Run.find("rate/ppo_penalty").result["metrics"], rel=0.01)


@pytest.mark.parametrize("kind", ["c", "onnx"])
@pytest.mark.parametrize(
    "words", [["airframe=cruiser"], ["task.observation=published", "agent.actor_bias=true"]]
)
def test_held_actions_biases_and_the_published_observation(cli, kind, words):
    job.finish(run := new_run(Path("run"), *TINY["ppo_penalty"], *words))
    flight = {name: values[:1000] for name, values in run.flight.items()}
    assert np.abs(replayed(Exported(cli, "run", kind), flight) - flight["throttle"]).max() < 1e-4


@pytest.mark.parametrize(
    "name", ["rate/ddpg_pid", "spiral/ddpg_pid", "spiral/ppo_penalty", "spiral/sac"]
)
def test_a_network_exports_with_its_scaling_and_output_mapping(cli, name):
    assert "The caller must" in cli("export", name, "--format", "c", "--out", "out")
    cli("export", name, "--format", "onnx", "--out", "out")
    session, library = onnxruntime.InferenceSession("out/quad_controller.onnx"), compiled("out")
    controller, rng = quad_mj.load_controller(name), np.random.default_rng(0)
    law, header = controller.law, Path("out/quad_controller.h").read_text()
    state = [law.memory_names.index(name) for name in re.findall(r"state\[\d+\]: (\w+)", header)]
    for _ in range(20):
        given = {
            each.name: np.float32(rng.normal(0, 0.1, (1, each.shape[1])))
            for each in session.get_inputs()
        }
        law.reset(1)
        law.memory[:, state], law.errors = (
            given.get("state", 0),
            lambda *_, x=given: np.float64(x["errors"]),
        )
        law.decide(controller.policy(law.observe({key: np.float64(x) for key, x in given.items()})))
        expected = law.command if "ddpg" in name else law.throttle({}).clip(0, 1)
        from_c = np.zeros(expected.shape, np.float32)
        library.quad_controller_step(*map(floats, given.values()), floats(from_c))
        for found in (from_c, session.run(None, given)[0]):
            assert found == pytest.approx(expected, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize(
    ("layout", "signs", "order"),
    [("betaflight", [1, 1, 1], [1, 0, 2, 3]), ("px4", [1, -1, -1], [0, 2, 3, 1])],
)
def test_layouts_map_axes_and_motors(cli, layout, signs, order):
    flight = benchmark.record(quad_mj.load_controller("rate/ppo_penalty"), quiet_conditions())
    found = replayed(Exported(cli, "rate/ppo_penalty", "c", "--layout", layout), flight, signs)
    assert np.abs(found - flight["throttle"][:, order]).max() < 1e-4


def edited(source, change):
    shutil.copytree(Run.find(source).path, "run")
    saved = json.loads(Path("run/controller.json").read_text())
    change(saved)
    Path("run/controller.json").write_text(json.dumps(saved))


@pytest.mark.parametrize("layout", ["betaflight", "px4"])
def test_a_layout_refuses_props_out(refused, layout):
    edited("rate/ppo_penalty", lambda saved: saved["airframe"]["wrench"][3].reverse())
    assert "spins the" in refused(
        "export", "run", "--format", "c", "--layout", layout, "--out", "out"
    )
    assert not Path("out").exists()


def test_no_text_from_a_run_reaches_the_c(cli):
    edited("rate/ppo_penalty", lambda saved: saved["airframe"].update(name="*/ EVIL /*"))
    Path("run").rename("EVIL")
    cli("export", "EVIL", "--format", "c", "--out", "out")
    assert not any("EVIL" in path.read_text() for path in Path("out").iterdir())


def test_export_overwrites_only_when_told_to(cli, refused):
    Path("quad_controller.c").write_text("mine")
    words = ["export", "rate/ppo_penalty", "--format", "c", "--out", "."]
    assert "--force" in refused(*words)
    assert [path.read_text() for path in Path().iterdir()] == ["mine"]
    cli(*words, "--force")
    assert "quad_controller_step" in Path("quad_controller.c").read_text()


def test_a_fixed_pid_exports_its_gains_with_units(cli):
    cli("export", "rate/pid", "--format", "c", "--out", "out")
    gains = json.loads(Path("out/gains.json").read_text())
    assert gains["pitch_ki"] == {"value": 64.62, "unit": "0.001 throttle per deg"}
    assert "#define QUAD_PITCH_KI 64.62f" in Path("out/quad_controller.h").read_text()


def test_stock_mjcf_hovers_in_a_mujoco_that_never_saw_the_plugin(cli):
    assert "throttle squared" in cli("export", "rate/pid", "--format", "mjcf", "--out", "out")
    script = (
        "import mujoco; m = mujoco.MjModel.from_xml_path('out/airframe_stock.xml'); d = mujoco.MjData(m);"
        "d.ctrl[:] = d.act[:] = 0.5254 * 9.81 / 4 / 5.39; mujoco.mj_step(m, d, 100); print(abs(d.qvel).max())"
    )
    assert float(subprocess.check_output([sys.executable, "-c", script])) < 1e-9


@pytest.mark.skipif(not shutil.which("arm-none-eabi-gcc"), reason="needs gcc-arm-none-eabi")
@pytest.mark.parametrize("name", ["rate/ppo_penalty", "rate/flight"])
def test_fits_a_cortex_m4f(cli, name):
    cli("export", name, "--format", "c", "--out", ".")
    target = [
        "-mcpu=cortex-m4",
        "-mthumb",
        "-mfpu=fpv4-sp-d16",
        "-mfloat-abi=hard",
        "-Wdouble-promotion",
    ]
    linking = ["-nostartfiles", "--specs=nano.specs", "-Wl,-e,quad_controller_step", "-lm"]
    subprocess.run(
        ["arm-none-eabi-gcc", *STRICT, *target, "quad_controller.c", *linking], check=True
    )
    text, data, *_ = (
        subprocess.check_output(["arm-none-eabi-size", "a.out"]).splitlines()[1].split()
    )
    assert int(text) + int(data) < 16 * 1024
