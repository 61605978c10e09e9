import json
import re
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from conftest import TINY, make_conditions
from exported import SHIPPED, built, exported, flown, shipped, wandering

import quad_mj
from quad_mj.control import named_state
from quad_mj.runs.run import Run
from quad_mj.tasks.fleet import rollout
from quad_mj.tasks.track import families
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import Mission

KINDS = ["c", "onnx"]
OWN_CODE = """
import numpy as np
from quad_mj.control.part import Part

class Integrating(Part):
    task, dt, inputs = "rate", 0.002, ("setpoint", "gyro")
    state_shapes = {"integral": (3,)}

    def __call__(self, gyro, setpoint):
        self.state.integral = self.state.integral + self.dt * (setpoint - gyro)
        demand = 0.1 * (setpoint - gyro) + self.state.integral
        return np.clip(0.5 + demand @ self.airframe.mixer_signs.T, 0, 1)

class Solving(Integrating):
    def __call__(self, gyro, setpoint):
        return super().__call__(np.linalg.lstsq(np.eye(3), gyro.T)[0].T, setpoint)
"""


def assert_same_throttles(export, controller):
    samples = wandering(controller, 300, 4)
    expected = flown(controller, samples)
    assert expected.std() > 0.005
    gap = np.abs(flown(export, samples) - expected)
    # With no craft to answer it, a free-flight policy's rotor model can amplify rounding.
    assert np.quantile(gap, 0.9) < 2e-5 and gap.max() < (
        1e-4 if controller.task == "rate" else 0.01
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_controller_exports_whole(name, kind):
    export, controller = shipped(name, kind), quad_mj.load_controller(name)
    assert export.inputs == controller.inputs
    assert_same_throttles(export, controller)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("name", ["rate/ppo_penalty", "spiral/ppo_penalty"])
def test_gives_the_same_benchmark_in_closed_loop(name, kind):
    found = quad_mj.evaluate(shipped(name, kind), task=name.split("/")[0], threads=1).metrics
    assert found == pytest.approx(Run.find(name).result["metrics"], rel=0.01)


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("track/generalist", {"airframe": "five_inch", "lateness_s": 0.02}),
        ("track/generalist_reactive", {"airframe": "racer"}),
    ],
)
def test_a_generalist_matches_python_over_a_whole_flight_with_its_memory(cli, name, told):
    """Each flies its own copy of one craft: a throw, and then a zigzag."""
    python, words = quad_mj.load_controller(name, **told), [f"{k}={x}" for k, x in told.items()]
    path = families.zigzag(np.random.default_rng(0))
    thrown = Mission(path, 10, 10, attitude=(2, 0.5, 1), rate=(3, -2, 1))
    conditions = make_conditions(told["airframe"], world="robust")

    def flight(controller, memory):
        fleet = TrackFleet.on([thrown], python, conditions, max_tilt_deg=180)
        ticks = islice(rollout(fleet, controller), 1000)
        flown = np.array([np.hstack([throttle[0], memory()]) for throttle in ticks])
        assert fleet.distance < 0.5
        return flown

    def state():
        arrays = {key: getattr(own, x) for key, own, x in named_state(python.controller)}
        return [arrays[key].ravel()[int(k)] for key, k in entries]

    for kind in KINDS:
        cli("export", name, *words, "--format", kind, "--out", ".")
    entries = re.findall(r"memory\[\d+\]: (\S+)\[(\d+)\]", Path("quad_controller.c").read_text())
    assert {"memory", "architecture.trim"} <= dict(entries).keys()
    expected = flight(python, state)
    for export in (built(".", kind) for kind in KINDS):
        gap = abs(flight(export, lambda x=export: x.memory[0, : len(entries)]) - expected)
        gap /= np.maximum(abs(expected).max(axis=0), 1)  # a few entries are sums of thousands
        assert gap[:, :4].max() < 1e-3 and gap[:, 4:].max() < 1e-2


def test_the_lateness_is_built_in_by_its_key_or_its_flag(cli, refused):
    words = ["export", "track/bptt_robust", "--format", "c", "--out"]
    assert "0.03 s late" in cli(*words, "key", "lateness_s=0.03")
    cli(*words, "flag", "--lateness-s", 0.03)
    assert len({Path(x, "quad_controller.c").read_text() for x in ("key", "flag")}) == 1
    told = quad_mj.load_controller("track/bptt_robust", lateness_s=0.03)
    assert_same_throttles(built("key", "c"), told)
    assert "free-flight" in refused("export", "rate/pid", "--format", "c", "lateness_s=0.03")
    assert "does not apply" in refused("export", "rate/pid", "--format", "mjcf", "airframe=nf1")


def test_biases_and_the_published_observation(cli, hurried):
    words = ["task.observation=published", "agent.actor_bias=true"]
    cli("train", *TINY["ppo_penalty"], *words, "threads=1", "hydra.run.dir=run")
    for kind in KINDS:
        assert_same_throttles(exported("run", kind), quad_mj.load_controller("run"))


def test_ones_own_controller_exports_once_trusted_unless_it_has_a_solver(cli, refused, hurried):
    Path("export_lab.py").write_text(OWN_CODE)
    for name in ("Integrating", "Solving"):
        code = f"agent.code=export_lab:{name}"
        cli("train", "agent=custom", code, "threads=1", f"hydra.run.dir={name}")
    words = ["--format", "c", "--out", "out"]
    assert "--trust-code" in refused("export", "Integrating", *words)
    error = refused("export", "Solving", *words, "--trust-code")
    assert (
        "Solving cannot be exported: it uses np.linalg.lstsq" in error and not Path("out").exists()
    )
    cli("export", "Integrating", *words, "--trust-code")
    assert_same_throttles(built("out", "c"), quad_mj.load_controller("Integrating", True))


def test_the_documented_c_compiles_and_holds_hover(cli):
    Path("main.c").write_text(
        """
        #include <stdio.h>
        #include "quad_controller.h"
        int main(void) {
            float gyro[3] = {0}, setpoint[3] = {0}, collective = 0.49f, throttle[4];
            quad_controller_t controller;
            quad_controller_reset(&controller);
            for (int step = 0; step < QUAD_CONTROLLER_HZ; ++step)
                quad_controller_step(&controller, gyro, setpoint, collective, throttle);
            for (int motor = 0; motor < 4; ++motor) printf("%f ", throttle[motor]);
        }
        """
    )
    cli("export", "rate/flight", "--format", "c", "--layout", "betaflight", "--out", ".")
    subprocess.run(["cc", "main.c", "quad_controller.c", "-lm"], check=True)
    throttles = subprocess.check_output("./a.out").split()
    assert list(map(float, throttles)) == pytest.approx([0.49] * 4, abs=0.005)


def test_the_documented_onnx_names_and_shapes():
    session = shipped("rate/flight", "onnx").session
    inputs = {each.name: each.shape for each in session.get_inputs()}
    outputs = {each.name: each.shape for each in session.get_outputs()}
    assert outputs == {"throttle": ["n", 4], "next_memory": inputs.pop("memory")}
    assert inputs == {"gyro": ["n", 3], "setpoint": ["n", 3], "collective": ["n", 1]}


def edited(source, change):
    shutil.copytree(Run.find(source).path, "run")
    saved = json.loads(Path("run/controller.json").read_text())
    change(saved)
    Path("run/controller.json").write_text(json.dumps(saved))


def on_the_racer():
    """Betaflight's controller, on a craft with props in and another order of motors."""
    racer = Run.find("rate/pid").conditions
    edited("rate/betaflight", lambda saved: saved.update(airframe=racer.airframe.to_dict()))
    Path("run/airframe.xml").write_text(racer.mjcf, "utf-8")
    return "run"


@pytest.mark.parametrize(
    ("layout", "signs", "order"),
    [("betaflight", [1, 1, 1], [1, 0, 2, 3]), ("px4", [1, -1, -1], [0, 2, 3, 1])],
)
def test_layouts_map_axes_and_motors(no_preflight, layout, signs, order):
    samples = wandering(controller := quad_mj.load_controller(on_the_racer()), 50, 4)
    theirs = [s | {"gyro": s["gyro"] * signs, "setpoint": s["setpoint"] * signs} for s in samples]
    found = flown(exported("run", "onnx", "--layout", layout), theirs)
    assert np.abs(found - flown(controller, samples)[..., order]).max() < 1e-4


def test_a_layout_takes_props_out_and_says_how_to_set_the_firmware(cli, no_preflight):
    for layout, setting, spins, yaw_left in [
        ("betaflight", "set yaw_motors_reversed = ON", "ccw cw cw ccw", 1),
        ("px4", "CA_ROTOR0_KM and CA_ROTOR1_KM negative", "cw cw ccw ccw", -1),
    ]:
        printed = cli(
            "export", "rate/betaflight", "--format", "c", "--layout", layout, "--out", layout
        )
        assert Path(layout, "quad_betaflight.c").exists() == (layout == "betaflight")
        for text in (printed, Path(layout, "quad_controller.h").read_text()):
            assert "PROPS OUT" in text and setting in text
            assert re.findall(r"throttle\[\d\]: .*, (c?cw)", text) == spins.split()
        # The body turns against its faster propellers.
        sample = {"gyro": [[0, 0, 0]], "setpoint": [[0, 0, yaw_left]], "collective": [0.5]}
        throttle = flown(built(layout, "c"), [sample])[0, 0]
        assert list(throttle > 0.5) == [spin == "cw" for spin in spins.split()]


def test_props_in_is_the_firmwares_default(cli, no_preflight):
    printed = cli("export", on_the_racer(), "--format", "c", "--layout", "betaflight", "--out", ".")
    assert "set yaw_motors_reversed = OFF" in printed and "PROPS OUT" not in printed


def test_a_layout_refuses_a_plus_frame_and_free_flight(refused):
    plus = [[0.1, 0, 0], [0, -0.1, 0], [-0.1, 0, 0], [0, 0.1, 0]]
    edited("rate/ppo_penalty", lambda saved: saved["airframe"].update(rotor_pos=plus))
    words = ["--format", "c", "--layout", "px4", "--out", "out"]
    assert "X frame" in refused("export", "run", *words)
    assert "rate controllers" in refused("export", "spiral/pid", *words)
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
