"""The `quad-mj` command. Each subcommand's module is imported only when it runs."""

import atexit
import gc
import io
import os
import pkgutil
import sys
import traceback
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from threadpoolctl import threadpool_limits

from quad_mj.common import Interrupted, QuadError, files

TYPES = {"path": Path, "int": int, "float": float}  # by their names in commands.yaml


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise QuadError(f"{message} (see {self.prog} --help)")


def _parse(argv: Sequence[str] | None) -> dict[str, Any]:
    parser = _Parser("quad-mj", description="Learn quadrotor flight controllers in MuJoCo.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, own in files.read_yaml(files.ASSETS / "commands.yaml")["commands"].items():
        texts = {"help": own["help"], "description": own["help"], "epilog": own.get("epilog")}
        command = commands.add_parser(name, formatter_class=RawDescriptionHelpFormatter, **texts)
        command.set_defaults(handler=f"quad_mj.commands.{own['handler']}")
        for flags, options in own["arguments"].items():
            kind, names = TYPES.get(options.get("type")), options.get("metavar")
            typed = {"type": kind} if kind else {}
            named = {"metavar": tuple(names)} if isinstance(names, list) else {}
            command.add_argument(*flags.split(), **options | typed | named)
    arguments, rest = parser.parse_known_args(argv)
    if rest and ("overrides" not in arguments or any(word.startswith("-") for word in rest)):
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    if rest:  # argparse stops collecting them at the first flag
        arguments.overrides += rest
    return vars(arguments)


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
        options = _parse(argv)
        pkgutil.resolve_name(options.pop("handler"))(**options)
    except (QuadError, OSError, KeyboardInterrupt) as error:
        if os.environ.get("QUAD_MJ_TRACEBACK") == "1":
            traceback.print_exc()
        is_stop = isinstance(error, Interrupted | KeyboardInterrupt)
        if not isinstance(error, KeyboardInterrupt):
            print(error if is_stop else f"error: {error}", file=sys.stderr)
        return 130 if is_stop else 1
    return 0
