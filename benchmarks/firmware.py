"""The exported C: its size and instructions on a Cortex-M4F, its time here, and a long hover."""

import contextlib
import copy
import ctypes
import io
import re
import subprocess
import tempfile
import time
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from quad_mj.analysis.tables import Table
from quad_mj.commands.main import main
from quad_mj.common.files import ASSETS
from quad_mj.control import input_shapes
from quad_mj.export import preflight
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import Settings
from quad_mj.sim import World
from quad_mj.tasks.fleet import fly, rollout
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.missions import HOVER, Mission
from quad_mj.tasks.track.preflight import NOISE, SPREAD

GENERALISTS = ("track/generalist", "track/generalist_reactive")
NAMES = [f"rate/{x}" for x in ("flight", "betaflight", "ppo_penalty", "pid_tuned", "ddpg_pid")]
NAMES += GENERALISTS
# They have the same motor order and spins. The first is the craft of `--layout crazyflie`.
HOVERED = (ASSETS / "crazyflie_2_1/airframe.xml", "crazyflie", "racer", "nf1", "cruiser")
HOVER_MINUTES = 10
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
    return Table("Exported C", header, [_row(name) for name in NAMES])


def instructions(board: Any, state_bytes: int, shapes: Mapping[str, tuple[int, ...]]) -> list[int]:
    """Of each step, on inputs from calm to wild: branches and a network's zeros depend on them."""
    rng, memory, counts = np.random.default_rng(0), np.zeros(state_bytes // 4, np.float32), []
    for size in np.geomspace(0.01, 20, COUNTED_STEPS):
        given = {name: size * rng.uniform(-1, 1, shape) for name, shape in shapes.items()}
        if "quat" in given:
            given["quat"][0] += 1
            given["quat"] /= np.linalg.norm(given["quat"])
        if "collective" in given:
            given["collective"] = rng.random()
        arguments = [x.astype(np.float32) if np.ndim(x) else float(x) for x in given.values()]
        counts.append(board.call(memory, *arguments, np.zeros(4, np.float32)))
    return counts


def drift(_threads: int) -> Table:
    """A hover's second minute against its last, with real rotors and a late, noisy estimate."""
    header = ["", "distance (mm), first", "last", "memory, most change", "trim, most change"]
    rows = [row for name in GENERALISTS for row in hover(name, HOVER_MINUTES * 60)]
    return Table(f"{HOVER_MINUTES} minutes of hover in C", [*header, "trim, largest"], rows)


def hover(name: str, seconds: float) -> list[list[object]]:
    """The changes are those of an entry's mean, from the second tenth of the time to the last."""
    with tempfile.TemporaryDirectory() as folder:
        compiled = Compiled(name, Path(folder))
    conditions, airframes = Run.find(name).conditions, []
    for airframe in HOVERED:
        text = Settings(config.changed(config.default(), {"airframe": airframe})).airframe.read()
        conditions = preflight.realistic(replace(conditions, mjcf=text))
        airframes.append(conditions.airframe)
    missions = [Mission(HOVER, 0, seconds, yaw=0, airframe=each) for each in airframes]
    world = World(**SPREAD, **NOISE, estimate_delay_s=0.02)
    fleet = TrackFleet.on(missions, compiled, replace(conditions, world=world))
    flight = fly(fleet, compiled, ["distance", "controller"], 0.1)
    tenths = {key: x.reshape(10, -1, *x.shape[1:]).mean(axis=1) for key, x in flight.items()}
    figures = [
        *1000 * tenths["distance"][[1, -1]],
        *(abs(tenths[key][-1] - tenths[key][1]).max(axis=1) for key in ("memory", "trim")),
        abs(flight["trim"]).max(axis=(0, 2)),
    ]
    columns = zip((each.name for each in airframes), *figures, strict=True)
    return [[f"{name}, {craft}", *(f"{x:.3f}" for x in row)] for craft, *row in columns]


class Compiled:
    """A generalist's C as a controller, with its network's memory and its trim as signals."""

    def __init__(self, name: str, folder: Path) -> None:
        own = Run.find(name).controller()
        self.task, self.dt, self.inputs, self.preview_s = "track", own.dt, own.inputs, own.preview_s
        _export(name, str(folder))
        compiler = ["cc", "-O2", "-shared", "-fPIC", "quad_controller.c", "-lm", "-o", "c.so"]
        subprocess.run(compiler, cwd=folder, check=True)
        self.step = ctypes.CDLL(str(folder / "c.so")).quad_controller_step
        text = "".join((folder / f"quad_controller.{kind}").read_text() for kind in "hc")
        self.size = int(re.findall(r"float memory\[(\d+)\]", text)[0])
        self.entries = np.array(re.findall(r"memory\[\d+\]: \S*?(\w+)\[", text))

    def reset(self, count: int) -> None:
        self.memory = np.zeros((count, self.size), np.float32)

    def __call__(self, **given: np.ndarray) -> np.ndarray:
        throttle = np.zeros((len(self.memory), 4), np.float32)
        arrays = [np.ascontiguousarray(given[name], np.float32) for name in self.inputs]
        for row in zip(self.memory, *arrays, throttle, strict=True):
            self.step(
                *(ctypes.c_void_p(x.ctypes.data) if x.ndim else ctypes.c_float(x) for x in row)
            )
        return throttle.astype(float)

    def signals(self) -> dict[str, np.ndarray]:
        return {x: self.memory[:, np.flatnonzero(self.entries == x)] for x in ("memory", "trim")}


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
    controller = Run.find(name).controller()
    counts = instructions(board, state, input_shapes(controller.inputs, controller))
    memory = [board.flash_bytes, state, board.stack_bytes]
    return [name, *memory, round(np.median(counts)), max(counts), f"{microseconds:.2f}"]


def _flight(name: str) -> list[dict[str, np.ndarray]]:
    """The inputs of the first steps of its recorded flight."""
    run = Run.find(name)
    task = Run.find("track/bptt_robust").settings.task if name in GENERALISTS else run.settings.task
    fleet = task.benchmark().example(controller := run.controller(), run.conditions)
    steps = islice(rollout(fleet, controller), FLOWN_STEPS)
    return [copy.deepcopy(fleet.inputs()) for _ in steps]


def _export(name: str, folder: str) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        main(["export", name, "--format", "c", "--out", folder])


def _timed(name: str, folder: str) -> tuple[float, int]:
    """Export it into the folder. Returns the microseconds of a step, and the bytes of its state."""
    _export(name, folder)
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
