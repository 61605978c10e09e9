"""The exported C: its size and its instructions on a Cortex-M4F, and its time on this machine."""

import contextlib
import io
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from quad_mj import load_controller
from quad_mj.analysis.tables import Table
from quad_mj.commands.main import main

NAMES = ("flight", "betaflight", "ppo_penalty", "pid_tuned", "ddpg_pid")
COUNTED_STEPS = 200
TIMER = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include "quad_controller.h"
int main(void) {
    quad_controller_t controller;
    float gyro[3], setpoint[3] = {0}, throttle[4];
    quad_controller_reset(&controller);
    clock_t start = clock();
    for (int step = 0; step < 200000; ++step) {
        for (int axis = 0; axis < 3; ++axis) gyro[axis] = 1e-3f * (float)(rand() % 101 - 50);
        quad_controller_step(&controller, gyro, setpoint, COLLECTIVE throttle);
    }
    printf("%.2f %zu", 5.0 * (double)(clock() - start) / CLOCKS_PER_SEC, sizeof controller);
}
"""


def sizes(_threads: int) -> Table:
    header = ["", "flash (bytes)", "state (bytes)", "stack (bytes)"]
    header += ["instructions, median", "instructions, most", "µs a step, here"]
    return Table("Exported C", header, [_row(f"rate/{name}") for name in NAMES])


def instructions(board: Any, state_bytes: int) -> list[int]:
    """Of each step, on inputs from calm to wild: branches and a network's zeros depend on them."""
    rng, memory = np.random.default_rng(0), np.zeros(state_bytes // 4, np.float32)
    sizes_rad_s = np.geomspace(0.01, 20, COUNTED_STEPS)[:, None, None]
    rates = (sizes_rad_s * rng.uniform(-1, 1, (COUNTED_STEPS, 2, 3))).astype(np.float32)
    return [board.call(memory, *pair, rng.random(), np.zeros(4, np.float32)) for pair in rates]


def _row(name: str) -> list[object]:
    from benchmarks.cortex_m4 import CortexM4  # the other benchmarks need no emulator

    collective = "0.5f," if "collective" in load_controller(name).inputs else ""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        main(["export", name, "--format", "c", "--out", folder])
        Path(folder, "timer.c").write_text(TIMER.replace("COLLECTIVE", collective))
        compiler = ["cc", "-std=c99", "-O2", "quad_controller.c", "timer.c", "-lm", "-o", "timer"]
        subprocess.run(compiler, cwd=folder, check=True)
        microseconds, state = subprocess.check_output("./timer", cwd=folder, text=True).split()
        board = CortexM4(Path(folder), "quad_controller_step", "quad_controller.c")
    counts = instructions(board, int(state))
    memory = [board.flash_bytes, state, board.stack_bytes]
    return [name, *memory, round(np.median(counts)), max(counts), microseconds]
