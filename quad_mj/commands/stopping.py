"""Ctrl-C and SIGTERM ask for a checkpoint and a stop. A second Ctrl-C stops at once."""

import shlex
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from quad_mj.errors import Interrupted

SIGNALS = (signal.SIGINT, signal.SIGTERM)


class StopRequest:
    """True once a signal came. With a `flag` file, it reaches a sweep's other processes too."""

    def __init__(self, flag: Path | None = None) -> None:
        self.flag, self.signalled = flag, False

    def __call__(self) -> bool:
        return self.signalled or (self.flag is not None and self.flag.exists())

    def listen(self, signals: tuple[signal.Signals, ...] = SIGNALS) -> dict[Any, Any]:
        """Returns the handlers that it replaced."""
        if threading.current_thread() is not threading.main_thread():
            return {}
        return {number: signal.signal(number, self._handle) for number in signals}

    def _handle(self, number: int, _frame: Any) -> None:
        if self.signalled and number == signal.SIGINT:
            raise KeyboardInterrupt
        self.signalled = True
        if self.flag is not None:
            self.flag.touch()


def flag_of(sweep: Path) -> Path:
    return sweep / ".stop"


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
        for number, handler in replaced.items():
            signal.signal(number, handler)
