"""One contestant's training, in a process of its own so that its imports are timed too."""

import contextlib
import importlib
import io
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from benchmarks.contestants import Recipe, make_env
from quad_mj.common.errors import Diverged

LOOK_EVERY_S = {"rate": 0.1, "track": 0.5}  # of training, and a twentieth of the time so far
WARM_UP_REPORTS, TIMED_S = 3, 3.0


class Finished(BaseException):
    """Not an Exception, so that no library catches it."""


def run(
    measure: str,
    library: str,
    algorithm: str,
    recipe: Recipe,
    seed: int,
    threads: int,
    limit_s: float = 0,
) -> float:
    """`measure` is "race", for the seconds to a controller, or "pace", for env steps a second."""
    order = [measure, library, algorithm, recipe, seed, threads, limit_s, time.time()]
    command = [sys.executable, "-m", "benchmarks.trial", json.dumps(order)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "JAX_PLATFORMS": "cpu"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{library} failed:\n{done.stderr[-2000:]}")
    return float(done.stdout.splitlines()[-1])


class Race:
    """Stops at the first policy that reaches its task's goal. Judging takes no one's time."""

    def __init__(self, started: float, limit_s: float, clips: bool, recipe: Recipe) -> None:
        self.started, self.limit_s, self.clips, self.recipe = started, limit_s, clips, recipe
        self.next_look, self.first = 0.0, 0.0

    def __call__(self, steps: int, actor: Callable[[], Any]) -> None:
        elapsed = time.time() - self.started
        if elapsed > self.limit_s:
            raise Finished(float("inf"))
        if steps and elapsed >= self.next_look:
            with contextlib.suppress(Diverged):
                if self._is_a_controller(actor()):
                    raise Finished(elapsed)
            self.first = self.first or elapsed
            self.next_look = (
                elapsed + LOOK_EVERY_S[self.recipe["task"]] + (elapsed - self.first) / 20
            )
            self.started = time.time() - elapsed

    def _is_a_controller(self, network: Any) -> bool:
        from benchmarks import goals

        env = make_env(self.recipe | {"envs": 1}, 1)
        controller = env.controller((lambda x: network(x).clip(-1, 1)) if self.clips else network)
        return bool(getattr(goals, self.recipe["task"])(controller, env.conditions))


class Pace:
    """Env steps a second, once compiling and warming up are over."""

    def __init__(self, warm_steps: int) -> None:
        self.warm_steps, self.reports, self.first = warm_steps, 0, (0.0, 0)

    def __call__(self, steps: int, _actor: Any) -> None:
        self.reports += steps > self.warm_steps
        if self.reports <= WARM_UP_REPORTS:
            self.first = time.perf_counter(), steps
        elif (seconds := time.perf_counter() - self.first[0]) > TIMED_S:
            raise Finished((steps - self.first[1]) / seconds)


def _main() -> None:
    measure, library, algorithm, recipe, seed, threads, limit_s, started = json.loads(sys.argv[1])
    clips = library != "quad_mj"  # as each does in training
    race, pace = Race(started, limit_s, clips, recipe), Pace(recipe.get("warmup", 0))
    report = race if measure == "race" else pace
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            contestant = importlib.import_module(f"benchmarks.contestants.{library}")
            contestant.train(algorithm, recipe, seed, threads, report)
        print("inf")
    except Finished as finished:
        print(finished.args[0])


if __name__ == "__main__":
    _main()
