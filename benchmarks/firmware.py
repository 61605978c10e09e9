"""The exported C: its size on a Cortex-M4F, and its time per step on this machine."""

import contextlib
import io
import subprocess
import tempfile
from pathlib import Path

from quad_mj import load_controller
from quad_mj.analysis.tables import Table
from quad_mj.commands.main import main

STRICT = "-std=c99 -Wall -Wextra -Werror -O2 quad_controller.c"
ARM = (
    f"arm-none-eabi-gcc {STRICT} -mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard "
    "-fstack-usage -nostartfiles --specs=nano.specs -Wl,-e,quad_controller_step -lm -o arm"
)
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
    rows = [_row(f"rate/{name}") for name in ("ppo_penalty", "flight", "pid_tuned", "ddpg_pid")]
    header = ["", "flash (bytes)", "state (bytes)", "stack (bytes)", "µs a step, here"]
    return Table("Exported C", header, rows)


def _row(name: str) -> list[object]:
    collective = "0.5f," if "collective" in load_controller(name).inputs else ""
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):

        def output(command: str) -> str:
            return subprocess.check_output(command.split(), cwd=folder, text=True)

        main(["export", name, "--format", "c", "--out", folder])
        Path(folder, "timer.c").write_text(TIMER.replace("COLLECTIVE", collective))
        output(ARM)
        output(f"cc {STRICT} timer.c -lm -o timer")
        text, data, *_ = output("arm-none-eabi-size arm").splitlines()[1].split()
        frames = next(Path(folder).glob("*.su")).read_text().splitlines()
        microseconds, state = output("./timer").split()
    stack = sum(int(frame.split("\t")[1]) for frame in frames)
    return [name, int(text) + int(data), state, stack, microseconds]
