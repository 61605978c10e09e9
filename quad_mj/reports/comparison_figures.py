"""Figures that set groups of runs side by side."""

import textwrap
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import figures, style
from quad_mj.common import QuadError
from quad_mj.reports.comparison import Comparison, Metrics
from quad_mj.reports.groups import Group, collected, differing, is_count, labels, split, swept_keys
from quad_mj.runs.run import Run
from quad_mj.runs.settings import described

MOST_FLIGHTS = len(style.PALETTE)  # more lines than colours cannot be told apart
MOST_CURVES = 2 * len(style.PALETTE)  # the second half is dashed
MOST_FACTORS, MOST_BASELINES = 12, 6
CRASHES = ". A cross marks a seed that crashed"
Headings = Mapping[str, str]
Baselines = Mapping[str, Metrics]
Drawing = tuple[str, str, Figure]  # its file's name, and its caption
FEW_VALUES = 8  # these are easier to read evenly spaced
MOST_NAMED = 30
MOST_SERIES = len(style.MARKERS) * len(style.PALETTE)
COLUMNS = 3


def of_comparison(comparison: Comparison) -> Iterator[Drawing]:
    """A PDF stands alone, so it says what was flown if that is not a stock craft and world."""
    config = comparison.first.run.config
    swept = of_factors(comparison.finished, comparison.headings, comparison.references)
    drawings = chain(swept, _learning(comparison), _of_benchmark(comparison))
    for name, caption, figure in drawings if comparison.finished else ():
        if described(config) != config["airframe"]["name"]:
            style.caption(figure, comparison.title)
        yield name, caption, figure


def of_factors(groups: list[Group], headings: Headings, baselines: Baselines) -> Iterator[Drawing]:
    for key, in_step in list(factors(groups).items())[:MOST_FACTORS]:
        series = _series(key, [group for group in groups if key in group.settings])
        shown = dict(list(series.items())[:MOST_SERIES])
        caption = f"Each metric against {key}: every seed, and the IQM with its 95% interval"
        caption += ", or a count's total" * any(map(is_count, headings))
        caption += f" (the first {len(shown)} of {len(series)} series)" * (shown != series)
        caption += f". These changed with it: {', '.join(in_step)}" * bool(in_step)
        yield f"against_{key}", caption + CRASHES, against(key, shown, headings, baselines)


@style.styled()
def trade_off(comparison: Comparison, x: str, y: str) -> Figure:
    figure, ((plot,),) = style.grid(width=style.PAGE, height=2.6)
    series = {group.label: [group] for group in comparison.finished}
    if len(series) > MOST_SERIES:
        series = {"every run": comparison.finished}
    for label, look in style.looks(series, marker=style.MARKERS).items():
        seeds = [entry.metrics for group in series[label] for entry in group.finished]
        points = ([seed.get(metric) for seed in seeds] for metric in (x, y))
        plot.plot(*points, linestyle="none", markersize=4, label=label, **look)
        crashed = [(seed.get(x), seed.get(y)) for seed in seeds if seed.get("crashes")]
        plot.plot(*np.array(crashed, float).reshape(-1, 2).T, "kx", markersize=7)
    for label, metrics, colour in _coloured(comparison.references):
        plot.plot([metrics.get(x)], [metrics.get(y)], "*", color=colour, markersize=8, label=label)
    _log_if_wide(plot)
    plot.set(xlabel=comparison.headings[x], ylabel=comparison.headings[y])
    plot.margins(0.08)
    style.legend(figure, plot)
    return figure


def _learning(comparison: Comparison) -> Iterator[Drawing]:
    shown, which = _shown(comparison, MOST_CURVES)
    read = {g.label: [_read(e.run, "curve.csv", comparison) for e in g.finished] for g in shown}
    curves = {label: [curve for curve in runs if curve] for label, runs in read.items()}
    unit = shown[0].finished[0].error_unit
    for column, axis in (("steps", "env steps"), ("seconds", "wall time")):
        if any(column in curve for runs in curves.values() for curve in runs):
            caption = f"Learning curves against {axis}: the median of the seeds, and their range"
            figure = figures.learning_curves(curves, unit, against=column)
            yield f"learning_{column}", caption + which, figure


def _of_benchmark(comparison: Comparison) -> Iterator[Drawing]:
    if not (benchmark := comparison.first.known_benchmark):
        return
    shown, which = _shown(comparison, MOST_FLIGHTS)
    read = {group.label: _read(group.finished[0].run, "flight.npz", comparison) for group in shown}
    try:
        if flights := {label: flight for label, flight in read.items() if flight}:
            caption = f"Responses of each group's first seed{which}"
            yield "responses", caption, benchmark.comparison(flights)
    except (LookupError, ValueError) as error:  # a file opened, but holds another kind of flight
        comparison.notes += [f"The responses are left out: a flight.npz does not fit ({error!r})"]
    if metrics := benchmark.trade_off:
        x, y = map(comparison.headings.get, metrics)
        caption = f"Every seed's {y} against its {x}{CRASHES}"
        yield "trade_off", caption, trade_off(comparison, *metrics)


def _read(run: Run, file: str, comparison: Comparison) -> Any:
    """A damaged curve or flight costs its place in a figure, and adds a note to the comparison."""
    try:
        if file == "flight.npz":
            return run.flight
        if (curve := run.curve) and not {"steps", "error"} <= curve.keys():
            raise ValueError("it lacks the column steps or error")
        return curve
    except Exception as error:  # csv, zipfile and NumPy have many ways to say that bytes are wrong
        cause = error if isinstance(error, QuadError) else f"{run.path / file} is damaged: {error}"
        comparison.notes.append(f"A figure leaves out this run: {cause}")


def _shown(comparison: Comparison, most: int) -> tuple[list[Group], str]:
    is_cut = len(comparison.finished) > most
    return comparison.best(most), f" (the {most} groups that validate best)" * is_cut


def factors(groups: Sequence[Group]) -> dict[str, list[str]]:
    """Each swept key, with those that changed in step with it, as the keys of one preset do.
    A search changes all its keys in every trial, and each of them is a factor."""
    parts = {key: tuple(map(tuple, split(groups, key))) for key in swept_keys(groups)}
    in_step = collected(parts, lambda key: parts[key] if len(parts[key]) <= FEW_VALUES else key)
    return {key: others for key, *others in in_step.values()}


def _series(key: str, groups: Sequence[Group]) -> dict[str, list[Group]]:
    """By the other factors that differ at one value of this setting."""
    varying = {other for alike in split(groups, key) for other in differing(alike)}
    others = [x for x in factors(groups) if x in varying or x == "agent.name" != key]
    names = labels(groups, others)
    return collected(groups, lambda group: names[group] or "the usual settings" * bool(others))


@style.styled()
def against(
    key: str, series: Mapping[str, Sequence[Group]], headings: Headings, baselines: Baselines
) -> Figure:
    values = {str(g.settings[key]): g.settings[key] for groups in series.values() for g in groups}
    is_number = all(type(value) in (int, float) for value in values.values())
    names = sorted(values, key=float) if is_number else list(values)
    is_scale = is_number and len(names) > FEW_VALUES
    places = {name: float(name) if is_scale else index for index, name in enumerate(names)}
    nudge = 0 if is_scale else min(0.08, 0.6 / len(series))  # so that no series hides another
    nudges = nudge * (np.arange(len(series)) - (len(series) - 1) / 2)

    figure, plots = style.panels(len(headings), COLUMNS, sharex=True)
    looks = style.looks(series, marker=style.MARKERS)
    for (label, groups), shift in zip(series.items(), nudges, strict=True):
        groups = sorted(groups, key=lambda group: places[str(group.settings[key])])
        x = np.array([places[str(group.settings[key])] for group in groups]) + shift
        line, name = "-" if is_number and not is_scale else "none", label or None
        for plot, metric in zip(plots, headings, strict=True):
            _draw(plot, x, groups, metric, label=name, linestyle=line, **looks[label])
    for plot, (metric, heading) in zip(plots, headings.items(), strict=True):
        for label, metrics, colour in _coloured(baselines):
            if (value := metrics.get(metric)) is not None:
                plot.axhline(value, color=colour, linestyle=":", label=label)
        plot.set(ylabel=heading, xmargin=0.1)
        plot.ticklabel_format(axis="y", useOffset=False)
        if is_count(metric):
            plot.set_ylim(np.array([-0.05, 1]) * max(plot.get_ylim()[1], 1.05))
            plot.locator_params(axis="y", integer=True)
        else:
            _log_if_wide(plot)
    slant = {"rotation": 30, "ha": "right"} if len("".join(names)) > 20 else {}
    for plot in plots[-COLUMNS:]:
        plot.set_xlabel(key)
        plot.tick_params(labelbottom=True)
        if not is_scale and len(names) <= MOST_NAMED:
            plot.set_xticks(range(len(names)), [textwrap.fill(x, 24) for x in names], **slant)
    if is_scale and float(names[-1]) > 30 * float(names[0]) > 0:
        style.log_scale(plots[0].xaxis)
    if len(series) > 1 or baselines:
        style.legend(figure, plots[0])
    return figure


def _coloured(baselines: Baselines) -> Iterator[tuple[str, Metrics, str]]:
    for label, metrics in list(baselines.items())[:MOST_BASELINES]:
        name = label.removeprefix("shipped ").partition(",")[0]
        yield label, metrics, style.AGENT_COLOURS.get(name, "black")


def _log_if_wide(plot: Any) -> None:
    """So that a poor baseline does not flatten the rest."""
    if plot.dataLim.y1 > 10 * plot.dataLim.y0 > 0:
        style.log_scale(plot.yaxis)


def _draw(plot: Any, x: np.ndarray, groups: Sequence[Group], metric: str, **look: Any) -> None:
    """Every seed, and what the table says of the group. A seed with no value is at the top."""
    seeds = [(at, e.metrics) for at, group in zip(x, groups, strict=True) for e in group.finished]
    rows = [(at, seed[metric], seed.get("crashes", 0)) for at, seed in seeds if metric in seed]
    at, y, crashed = np.array(rows, float).reshape(-1, 3).T
    colour, top = look["color"], plot.get_xaxis_transform()
    plot.plot(at, y, ".", color=colour, alpha=0.45, markersize=6, markeredgewidth=0)
    plot.plot(at[crashed > 0], y[crashed > 0], "x", color=colour, markersize=5)
    plot.plot(at, np.where(np.isnan(y), 0.97, np.nan), "x", color=colour, transform=top)
    middle, low, high = np.array([group.estimate(metric) for group in groups], float).T
    plot.vlines(x, low, high, color=colour, linewidth=0.8)
    plot.plot(x, middle, markersize=3.5, **look)
