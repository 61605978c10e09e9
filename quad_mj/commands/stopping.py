"""Ctrl-C and SIGTERM ask for a checkpoint and a stop. A second Ctrl-C stops at once."""

import os
import shlex
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from quad_mj.common import Interrupted

PARENT_POLL_S = 0.1


class StopRequest:
    """True once a signal came. With a `flag` file, it reaches a sweep's other processes too."""

    def __init__(self, flag: Path | None = None) -> None:
        self.flag, self.signalled = flag, False

    def __call__(self) -> bool:
        return self.signalled or (self.flag is not None and self.flag.exists())

    def listen(self) -> dict[Any, Any]:
        """Returns the handlers that it replaced."""
        return _install(dict.fromkeys((signal.SIGINT, signal.SIGTERM), self._handle))

    def _handle(self, number: int, _frame: Any) -> None:
        if self.signalled and number == signal.SIGINT:
            raise KeyboardInterrupt
        self.signalled = True
        if self.flag is not None:
            self.flag.touch()


@contextmanager
def resumable(folder: Path, flag: Path | None = None) -> Iterator[StopRequest]:
    """Listen for a stop, and after one say how to go on."""
    request = StopRequest(flag)
    replaced = request.listen()
    try:
        if flag is not None:
            flag.unlink(missing_ok=True)
        yield request
    except Interrupted as stop:
        command = f"quad-mj resume {shlex.quote(str(folder))}"
        raise Interrupted(f"Stopped and saved. To go on: {command}") from stop
    finally:
        _install(replaced)


def until_requeued(work: Callable[[Callable[[], bool]], None], stopping: StopRequest) -> None:
    """Call `work(stopping)` in a submitit job, and hold the scheduler's signals back from submitit
    until there is a checkpoint. It requeues the job at the time limit's or pre-emption's signal.
    It ignores SIGTERM, which comes before that signal, so the work then goes on."""
    import submitit

    requeue = signal.Signals[f"SIG{submitit.JobEnvironment.USR_SIG}"]
    held: list[int] = []
    holding = dict.fromkeys((signal.SIGTERM, requeue), lambda number, _frame: held.append(number))
    while True:
        replaced = _install(holding)
        try:
            return work(lambda: bool(held) or stopping())
        except Interrupted:
            if stopping():
                raise
        finally:
            _install(replaced)
        while held:
            signal.raise_signal(held.pop(0))


@cache
def exit_with(parent: int) -> None:
    """End this process when that one is killed. Like any kill, it loses no saved file."""

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(PARENT_POLL_S)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _install(handlers: dict[Any, Any]) -> dict[Any, Any]:
    """Returns those that they replaced. Only the main thread can have any."""
    is_main = threading.current_thread() is threading.main_thread()
    return {number: signal.signal(number, each) for number, each in handlers.items() if is_main}
