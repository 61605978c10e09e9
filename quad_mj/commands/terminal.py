"""What the user sees in the terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from quad_mj.analysis.tables import Table
from quad_mj.sim.airframe.fit_record import verdict_of

Show = Callable[[dict[str, float], float], None]
LINE_EVERY_S = 15


def console() -> Console:
    plain = Console(highlight=False, markup=False)
    return plain if plain.is_terminal else Console(highlight=False, markup=False, width=200)


def print_verdict(mjcf: str, label: str = "") -> None:
    """Of an airframe that was fitted to a log."""
    if verdict := verdict_of(mjcf):
        print(f"{label}{verdict}", flush=True)


def print_table(table: Table) -> None:
    """Turned on its side, if that is what fits."""
    screen = console()
    wide = screen.options.update_width(10_000)
    narrowest = min(
        table, table.transposed(), key=lambda t: screen.measure(t, options=wide).maximum
    )
    screen.print()
    screen.print(
        table if screen.measure(table, options=wide).maximum <= screen.width else narrowest
    )


class _Status:
    """Speed, time left and error, from the rows of a learning curve."""

    def __init__(self, unit: str) -> None:
        self.unit = unit
        self.first: tuple[float, float, float] | None = None

    def __call__(self, row: dict[str, float], done: float) -> tuple[str, float]:
        self.first = self.first or (time.monotonic(), row["steps"], done)
        seconds = max(time.monotonic() - self.first[0], 1e-9)
        left = seconds * max(1 - done, 0) / max(done - self.first[2], 1e-9)
        speed = (row["steps"] - self.first[1]) / seconds
        return f"{speed:,.0f} steps/s, error {row['error']:.3g} {self.unit}", left


def lines(label: str, unit: str) -> Show:
    """Progress as a line now and then, for a log or for jobs that share a terminal."""
    status, last = _Status(unit), time.monotonic()

    def show(row: dict[str, float], done: float) -> None:
        nonlocal last
        text, left = status(row, done)
        if time.monotonic() - last > LINE_EVERY_S or done >= 1:
            print(f"{label}: {min(done, 1):.0%}, {text}, {left:.0f} s left", flush=True)
            last = time.monotonic()

    return show


@contextmanager
def progress(label: str, unit: str) -> Iterator[Show]:
    """A bar in a terminal, and lines elsewhere."""
    if not (screen := console()).is_terminal:
        yield lines(label, unit)
        return
    text = TextColumn("{task.fields[status]}", markup=False)
    name = TextColumn("{task.description}", markup=False)
    columns = name, BarColumn(20), TaskProgressColumn(), text, TimeRemainingColumn(compact=True)
    bar, status = Progress(*columns, console=screen, refresh_per_second=4), _Status(unit)
    job = bar.add_task(label, total=1, status="")

    def show(row: dict[str, float], done: float) -> None:
        bar.update(job, completed=done, status=status(row, done)[0])
        if done >= 1:  # another bar may follow
            bar.stop()
        else:
            bar.start()

    try:
        yield show
    finally:
        bar.live.stop()
