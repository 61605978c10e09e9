"""The exported C: its size and its instructions on a Cortex-M4F, and its time on this machine."""

import contextlib
import copy
import io
import subprocess
import tempfile
import time
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from quad_mj.analysis.tables import Table
from quad_mj.commands.main import main
from quad_mj.runs.run import Run
from quad_mj.tasks.fleet import rollout

NAMES = ("flight", "betaflight", "ppo_penalty", "pid_tuned", "ddpg_pid")
COUNTED_STEPS = 200
FLOWN_STEPS, REPEATS = 500, 200
TIMER = """
#include <stdio.h>
#include <time.h>
#include "quad_controller.h"
static const float FLIGHT[{steps}][{width}] = {{{flight}}};
int main(void) {{
    quad_controller_t controller;
    float throttle[4];
    clock_t start = clock();
    for (int step = 0; step < {steps} * {repeats}; ++step) {{
        const float *x = FLIGHT[step % {steps}];
        if (step % {steps} == 0) quad_controller_reset(&controller);
        quad_controller_step(&controller, {arguments}, throttle);
    }}
    printf("%f %zu", (double)(clock() - start) / CLOCKS_PER_SEC, sizeof controller);
}}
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


def against_mpc(_threads: int) -> Table:
    """Each on the inputs of its own zigzag, in the robust world."""
    mpc, flight = Run.find("track/mpc_robust").controller(), _flight("track/mpc_robust")
    mpc.reset(1)
    started = time.process_time()
    for inputs in flight:
        mpc(**inputs)
    theirs = 1e6 * (time.process_time() - started) / len(flight)
    rows = [["track/mpc_robust", f"{theirs:.0f}", ""]]
    for name in ("track/ppo_penalty_robust", "track/bptt_robust"):
        with tempfile.TemporaryDirectory() as folder:
            ours, _ = _timed(name, folder)
        rows.append([f"{name}, as C", f"{ours:.2f}", f"{theirs / ours:.0f}"])
    return Table("A step in free flight", ["", "µs", "MPC takes × as long"], rows)


def _row(name: str) -> list[object]:
    from benchmarks.cortex_m4 import CortexM4  # the other benchmarks need no emulator

    with tempfile.TemporaryDirectory() as folder:
        microseconds, state = _timed(name, folder)
        board = CortexM4(Path(folder), "quad_controller_step", "quad_controller.c")
    counts = instructions(board, state)
    memory = [board.flash_bytes, state, board.stack_bytes]
    return [name, *memory, round(np.median(counts)), max(counts), f"{microseconds:.2f}"]


def _flight(name: str) -> list[dict[str, np.ndarray]]:
    """The inputs of the first steps of its recorded flight."""
    run = Run.find(name)
    fleet = run.settings.task.benchmark().example(controller := run.controller(), run.conditions)
    steps = islice(rollout(fleet, controller), FLOWN_STEPS)
    return [copy.deepcopy(fleet.inputs()) for _ in steps]


def _timed(name: str, folder: str) -> tuple[float, int]:
    """Export it into the folder. Returns the microseconds of a step, and the bytes of its state."""
    with contextlib.redirect_stdout(io.StringIO()):
        main(["export", name, "--format", "c", "--out", folder])
    flight, arguments, width = _flight(name), [], 0
    for values in flight[0].values():
        arguments.append(f"x[{width}]" if values.ndim == 1 else f"x + {width}")
        width += values.size
    numbers = np.concatenate([x.ravel() for inputs in flight for x in inputs.values()])
    sizes = {"steps": FLOWN_STEPS, "repeats": REPEATS, "width": width}
    timer = TIMER.format(**sizes, flight=",".join(map(str, numbers)), arguments=",".join(arguments))
    Path(folder, "timer.c").write_text(timer)
    compiler = ["cc", "-std=c99", "-O2", "quad_controller.c", "timer.c", "-lm", "-o", "timer"]
    subprocess.run(compiler, cwd=folder, check=True)
    seconds, state = subprocess.check_output("./timer", cwd=folder, text=True).split()
    return 1e6 * float(seconds) / (FLOWN_STEPS * REPEATS), int(state)
