"""What the user sees in the terminal."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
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
    header, *rows = zip(table.header, *table.rows, strict=True)
    screen, both = console(), (table, Table(table.title, header, rows))
    measure = partial(screen.measure, options=screen.options.update_width(10_000))
    screen.print()
    screen.print(min(both, key=lambda each: max(measure(each).maximum, screen.width)))


@contextmanager
def progress(label: str, unit: str, is_alone: bool = True) -> Iterator[Show]:
    """Of a learning curve: a bar, or a line now and then in a log or a terminal that jobs share."""
    screen, text = console(), partial(TextColumn, markup=False)
    name, figures = text("{task.description}"), text("{task.fields[status]}")
    columns = name, BarColumn(20), TaskProgressColumn(), figures, TimeRemainingColumn(compact=True)
    bar = Progress(*columns, console=screen, refresh_per_second=4)
    job, last, first = bar.add_task(label, total=1, status=""), time.monotonic(), None

    def show(row: dict[str, float], done: float) -> None:
        nonlocal first, last
        now = time.monotonic(), row["steps"], done
        seconds, steps, share = np.subtract(now, first := first or now)
        status = f"{steps / max(seconds, 1e-9):,.0f} steps/s, error {row['error']:.3g} {unit}"
        if is_alone and screen.is_terminal:
            bar.update(job, completed=done, status=status)
            if done >= 1:  # another bar may follow
                bar.stop()
            else:
                bar.start()
        elif now[0] - last > LINE_EVERY_S or done >= 1:
            left, last = seconds * max(1 - done, 0) / max(share, 1e-9), now[0]
            print(f"{label}: {min(done, 1):.0%}, {status}, {left:.0f} s left", flush=True)

    try:
        yield show
    finally:
        bar.live.stop()
