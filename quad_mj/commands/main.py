"""The `quad-mj` command. Each subcommand's module is imported only when it runs."""

import argparse
import atexit
import gc
import io
import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from threadpoolctl import threadpool_limits

from quad_mj.common import Interrupted, QuadError, files

# Any other command is the function `run`, in the module of its name.
HANDLERS = {"eval": "evaluate:run", "resume": "train:resume", "repeat": "train:repeat"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise QuadError(f"{message} (see {self.prog} --help)")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser("quad-mj", description="Learn quadrotor flight controllers in MuJoCo.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    epilogs = files.read_yaml(files.ASSETS / "help.yaml")

    def command(name: str, summary: str) -> Any:
        raw = argparse.RawDescriptionHelpFormatter
        return commands.add_parser(
            name, help=summary, description=summary, epilog=epilogs.get(name), formatter_class=raw
        ).add_argument

    controller = {"metavar": "CONTROLLER", "help": "a run folder, rate/ppo_penalty or my_lab:Mine"}
    overrides = {"nargs": "*", "metavar": "key=value"}
    out = {"type": Path, "metavar": "DIR", "help": "a new or empty folder; by default in outputs/"}
    force = {"action": "store_true", "help": "overwrite what is there"}
    trust = {"action": "store_true", "help": "let a saved run import the outside code it names"}
    config_dir = {"type": Path, "metavar": "DIR", "help": "a folder of your own config groups"}

    add = command("train", "train or tune a controller, and benchmark it")
    add("overrides", **overrides)
    add("-m", "--multirun", action="store_true", help="sweep over comma-separated values")
    add("--cfg", nargs="?", const="job", choices=["job", "hydra", "all"], help="print the config")
    add("--config-dir", "-cd", **config_dir)

    add = command("resume", "finish an interrupted run or sweep")
    add("folder", type=Path, metavar="RUN")
    add("--trust-code", **trust)

    add = command("repeat", "train a run again from what its folder holds")
    add("controller", **controller)
    add("--trust-code", **trust)
    add("--out", **out)

    add = command("eval", "benchmark a controller, under other conditions if asked")
    add("controller", **controller)
    add("--trust-code", **trust)
    add("overrides", **overrides)
    add("--out", **out)
    add("--config-dir", "-cd", **config_dir)
    add("--degrade", action="store_true", help="step through each disturbance, and plot the cost")
    add("--beside", action="append", default=[], metavar="CONTROLLER", help="measure this one too")

    add = command("report", "compare runs and sweeps")
    add("folders", nargs="+", type=Path, metavar="DIR", help="a run, sweep, eval or shipped name")
    add("--out", type=Path, metavar="DIR", help="by default the sweep's own folder, or in outputs/")

    add = command("paper", "make every table and figure of both studies")
    add("--out", type=Path, metavar="DIR", help="run it again with the same folder to resume")
    add("--presets", action="store_true", help="train the to-the-letter presets too")
    add("--quick", action="store_true", help="redraw from the committed data; train nothing")

    add = command("view", "watch flights in MuJoCo's viewer, or write a video")
    add("controllers", nargs="+", **controller)
    add("--trust-code", **trust)
    add("--config-dir", "-cd", **config_dir)
    add("--live", action="store_true", help="fly in real time, so that you can shove the craft")
    add("--video", type=Path, metavar="FILE", help="write an MP4 or a GIF; needs no display")
    add("--speed", type=float, metavar="X", help="of playback; 1 is real time")
    add("--span", type=float, nargs=2, metavar=("FROM", "TO"), help="seconds of the flight to show")
    add("--size", type=int, nargs=2, metavar=("WIDTH", "HEIGHT"), help="of the video, in pixels")
    add("--force", **force)

    add = command("export", "write a controller for firmware or another runtime")
    add("controller", **controller)
    add("--trust-code", **trust)
    add("--format", required=True, choices=["c", "onnx", "mjcf", "betaflight-cli"])
    add("--layout", choices=["betaflight", "px4"], help="its axes and motors, after a preflight")
    add("--out", type=Path, metavar="DIR", help="by default a new folder in outputs/")
    add("--force", **force)

    add = command("airframe", "make an MJCF from a data sheet, or from a stock MJCF")
    add("sheet", type=Path, metavar="SHEET.yaml|STOCK.xml")
    add("--out", type=Path, metavar="FILE.xml", help="without it, only print the figures")
    add("--force", **force)

    add = command("fit", "fit an airframe to a flight log")
    add("logs", type=Path, nargs="+", metavar="LOG", help="one or more flight logs of one craft")
    add("--mass-kg", type=float, required=True, metavar="M", help="as flown, with the battery")
    add("--arm-m", type=float, required=True, metavar="A", help="from the centre to a rotor")
    add("--flight", type=int, metavar="N", help="counted from 1; by default the longest")
    add("--out", **out)
    return parser


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = _parser()
    arguments, rest = parser.parse_known_args(argv)
    if rest and ("overrides" not in arguments or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:  # argparse stops collecting them at the first flag
        arguments.overrides += rest
    return arguments


def tune_process() -> None:
    # Idle BLAS threads spin on MuJoCo's cores. NumPy's is loaded already; the variable is for the
    # libraries and processes to come.
    threadpool_limits(1, "blas")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(200_000)  # collecting during the big imports takes a fifth of their time
    atexit.register(gc.freeze)  # and collecting all their objects at exit frees nothing of use


def main(argv: Sequence[str] | None = None) -> int:
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # an ASCII terminal has no ²
    try:
        options = vars(_parse(argv))
        name = options.pop("command")
        pkgutil.resolve_name(f"quad_mj.commands.{HANDLERS.get(name, f'{name}:run')}")(**options)
    except (QuadError, OSError, KeyboardInterrupt) as error:
        if os.environ.get("QUAD_MJ_TRACEBACK") == "1":
            traceback.print_exc()
        is_stop = isinstance(error, Interrupted | KeyboardInterrupt)
        if not isinstance(error, KeyboardInterrupt):
            print(error if is_stop else f"error: {error}", file=sys.stderr)
        return 130 if is_stop else 1
    return 0
