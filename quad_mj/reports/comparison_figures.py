"""Figures that set groups of runs side by side."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from matplotlib.figure import Figure

from quad_mj.analysis import figures, style
from quad_mj.common.errors import QuadError
from quad_mj.reports import factor_figures
from quad_mj.reports.comparison import Comparison
from quad_mj.reports.groups import Entry, Group, is_count

MOST_FLIGHTS = len(style.PALETTE)  # more lines than colours cannot be told apart
MOST_CURVES = 2 * len(style.PALETTE)  # the second half is dashed
MOST_FACTORS = 12


class Drawing(NamedTuple):
    name: str  # for its file
    caption: str
    figure: Figure


def of_comparison(comparison: Comparison) -> Iterator[Drawing]:
    """A damaged curve or flight costs its place in a figure, and adds a note to the comparison."""
    if not comparison.finished:
        return
    yield from of_factors(comparison.finished, comparison.headings)
    yield from _learning(comparison)
    if comparison.known_benchmark:
        yield from _responses(comparison, comparison.known_benchmark)
        if metrics := comparison.known_benchmark.trade_off:
            caption = "Every seed's {1} against its {0}".format(
                *map(comparison.headings.get, metrics)
            )
            yield Drawing("trade_off", caption, trade_off(comparison, *metrics))


def of_factors(groups: Sequence[Group], headings: Mapping[str, str]) -> Iterator[Drawing]:
    for key, in_step in list(factor_figures.factors(groups).items())[:MOST_FACTORS]:
        series = factor_figures.series(key, groups)
        shown = dict(list(series.items())[: factor_figures.MOST_SERIES])
        caption = f"Each metric against {key}: every seed, and the IQM with its 95% interval"
        caption += ", or a count's total" * any(map(is_count, headings))
        caption += f" (the first {len(shown)} of {len(series)} series)" * (shown != series)
        caption += f". These changed with it: {', '.join(in_step)}" * bool(in_step)
        yield Drawing(f"against_{key}", caption, factor_figures.against(key, shown, headings))


@style.styled()
def trade_off(comparison: Comparison, x: str, y: str) -> Figure:
    figure, ((plot,),) = style.grid(width=style.PAGE, height=2.6)
    series = {group.label: [group] for group in comparison.finished}
    if len(series) > factor_figures.MOST_SERIES:
        series = {"every run": comparison.finished}
    for label, look in style.looks(series, marker=style.MARKERS).items():
        seeds = [entry.metrics for group in series[label] for entry in group.finished]
        points = ([seed.get(metric) for seed in seeds] for metric in (x, y))
        plot.plot(*points, linestyle="none", markersize=4, label=label, **look)
    for label, metrics in list(comparison.references.items())[:1]:  # the strongest baseline
        plot.plot([metrics.get(x)], [metrics.get(y)], "k*", label=label)
    plot.set(xlabel=comparison.headings[x], ylabel=comparison.headings[y])
    plot.margins(0.08)
    style.legend(figure, plot)
    return figure


def _learning(comparison: Comparison) -> Iterator[Drawing]:
    shown, which = _shown(comparison, MOST_CURVES)
    curves = {
        group.label: [curve for entry in group.finished if (curve := _curve(entry, comparison))]
        for group in shown
    }
    unit = shown[0].finished[0].result["error_unit"]
    for column, axis in (("steps", "env steps"), ("seconds", "wall time")):
        if any(column in curve for runs in curves.values() for curve in runs):
            caption = f"Learning curves against {axis}: the median of the seeds, and their range"
            figure = figures.learning_curves(curves, unit, against=column)
            yield Drawing(f"learning_{column}", caption + which, figure)


def _curve(entry: Entry, comparison: Comparison) -> dict[str, Any]:
    with _noting_damage(entry.run.path / "curve.csv", comparison):
        if entry.curve and not {"steps", "error"} <= entry.curve.keys():
            raise ValueError("it lacks the column steps or error")
        return entry.curve
    return {}


def _responses(comparison: Comparison, benchmark: Any) -> Iterator[Drawing]:
    shown, which = _shown(comparison, MOST_FLIGHTS)
    flights = {}
    for group in shown:
        run = group.finished[0].run
        with _noting_damage(run.path / "flight.npz", comparison):
            if flight := run.flight:
                flights[group.label] = flight
    if not flights:
        return
    try:
        figure = benchmark.comparison(flights)
    except (LookupError, ValueError) as error:  # a file opened, but holds another kind of flight
        comparison.notes.append(
            f"The responses are left out: a flight.npz does not fit ({error!r})"
        )
    else:
        yield Drawing("responses", f"Responses of each group's first seed{which}", figure)


@contextmanager
def _noting_damage(path: Path, comparison: Comparison) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # csv, zipfile and NumPy have many ways to say that bytes are wrong
        cause = error if isinstance(error, QuadError) else f"{path} is damaged: {error}"
        comparison.notes.append(f"A figure leaves out this run: {cause}")


def _shown(comparison: Comparison, most: int) -> tuple[list[Group], str]:
    is_cut = len(comparison.finished) > most
    return comparison.best(most), f" (the {most} groups that validate best)" * is_cut
