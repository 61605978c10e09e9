"""What a run tells the outside while it trains, and how it hears that it should stop."""

import shutil
import time
from collections.abc import Callable
from typing import Any

from quad_mj.common import Interrupted
from quad_mj.runs.run import Run
from quad_mj.training.baselines import Progress, silent

Row = dict[str, float]


class Monitor:
    """Passes each row of the learning curve to TensorBoard and to `show`, with the share done."""

    def __init__(
        self,
        run: Run,
        show: Callable[[Row, float], None] = lambda row, done: None,
        stopping: Callable[[], bool] = lambda: False,
        aside: Progress = silent,  # shows other work, such as tuning a baseline
    ) -> None:
        self.run, self.show, self.stopping, self.aside = run, show, stopping, aside
        self._events: Any = None

    def catch_up(self, rows: list[Row]) -> None:
        """Start TensorBoard's log anew from these rows, so that a resumed run doubles none."""
        from tensorboard.summary.writer.record_writer import RecordWriter

        folder = self.run.path / "tensorboard"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        self._events = RecordWriter((folder / f"events.out.tfevents.{time.time():.0f}").open("wb"))
        for row in rows:
            self._write(row)

    def log(self, row: Row, done: float) -> None:
        self._write(row)
        self.show(row, done)

    def raise_if_stopping(self) -> None:
        if self.stopping():
            raise Interrupted("stopped")

    def close(self) -> None:
        if self._events is not None:
            self._events.close()

    def _write(self, row: Row) -> None:
        from tensorboard.compat.proto.event_pb2 import Event

        event = Event(step=int(row["steps"]), wall_time=time.time())
        for name in row.keys() - {"steps"}:
            event.summary.value.add(tag=name, simple_value=row[name])
        self._events.write(event.SerializeToString())
        self._events.flush()
