"""Exported C on a Cortex-M4F: linked for one, and run in an emulator."""

import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from exported import STRICT, built, flown, wandering

import quad_mj
from quad_mj.control import input_shapes

pytestmark = pytest.mark.skipif(
    not shutil.which("arm-none-eabi-gcc"), reason="needs gcc-arm-none-eabi"
)


@pytest.mark.parametrize("name", ["rate/ppo_penalty", "rate/sac", "rate/flight", "rate/pid"])
def test_it_links_into_16_kb_of_flash(cli, name):
    cli("export", name, "--format", "c", "--out", ".")
    target = ["-mcpu=cortex-m4", "-mthumb", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"]
    linking = ["-nostartfiles", "--specs=nano.specs", "-Wl,-e,quad_controller_step", "-lm"]
    subprocess.run(
        ["arm-none-eabi-gcc", *STRICT, *target, "quad_controller.c", *linking], check=True
    )
    text, data, *_ = (
        subprocess.check_output(["arm-none-eabi-size", "a.out"]).splitlines()[1].split()
    )
    assert int(text) + int(data) < 16 * 1024


@pytest.fixture
def benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])


def test_the_emulator_counts_a_known_loop(benchmarks):
    from benchmarks.cortex_m4 import CortexM4

    code = "movs r0, #100; 1: subs r0, #1; it eq; addeq.w r1, r1, #1; bne 1b; bx lr"
    Path("loop.c").write_text(f'__attribute__((naked)) void loop(void) {{ __asm__("{code}"); }}')
    assert CortexM4(Path(), "loop", "loop.c").call() == 1 + 4 * 100 + 1


def test_a_step_fits_a_cortex_m4_and_gives_the_same_throttles_there(benchmarks, cli, no_preflight):
    from benchmarks import firmware
    from benchmarks.cortex_m4 import CortexM4

    cli("export", "rate/flight", "--format", "c", "--layout", "betaflight", "--out", ".")
    whole = CortexM4(Path(), "quad_betaflight_step", "quad_betaflight.c", "quad_controller.c")
    assert whole.flash_bytes <= 16 * 1024
    cpu, size = (
        CortexM4(Path(), "quad_controller_step", "quad_controller.c"),
        built(Path(), "c").size,
    )
    shapes = {"gyro": (3,), "setpoint": (3,), "collective": ()}
    assert max(firmware.instructions(cpu, 4 * size, shapes)) <= 10_000
    memory, throttle = np.zeros(size, np.float32), np.zeros(4, np.float32)
    samples = wandering(controller := quad_mj.load_controller("rate/flight"), 30, 1)
    for sample, expected in zip(samples, flown(controller, samples), strict=True):
        rates = (np.float32(sample[name][0]) for name in ("gyro", "setpoint"))
        cpu.call(memory, *rates, sample["collective"][0], throttle)
        assert throttle == pytest.approx(expected[0], abs=1e-5)


def test_the_stack_counts_what_a_library_takes_too(benchmarks):
    from benchmarks.cortex_m4 import CortexM4

    code = "sub sp, #400; str r0, [sp]; add sp, #400; bx lr"  # the compiler knows nothing of it
    Path("deep.c").write_text(f'__attribute__((naked)) void deep(void) {{ __asm__("{code}"); }}')
    cpu = CortexM4(Path(), "deep", "deep.c")
    cpu.call()
    assert cpu.stack_bytes == 400


def test_the_generalist_fits_its_budget_and_gives_the_same_throttles_there(benchmarks, cli):
    from benchmarks import firmware
    from benchmarks.cortex_m4 import CortexM4

    cli("export", "track/generalist", "--format", "c", "--out", ".")
    cpu = CortexM4(Path(), "quad_controller_step", "quad_controller.c")
    controller, size = quad_mj.load_controller("track/generalist"), built(Path(), "c").size
    counts = firmware.instructions(cpu, 4 * size, input_shapes(controller.inputs, controller))
    assert 10_000 < min(counts) <= max(counts) <= 100_000 and cpu.stack_bytes <= 1000
    memory, throttle = np.zeros(size, np.float32), np.zeros(4, np.float32)
    samples = wandering(controller, 10, 1)
    for sample, expected in zip(samples, flown(controller, samples), strict=True):
        cpu.call(memory, *(np.float32(sample[name][0]) for name in controller.inputs), throttle)
        assert throttle == pytest.approx(expected[0], abs=1e-4)
