"""Figures that set groups of runs side by side."""

import contextlib
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import figures, rate_figures, spiral_figures, style
from quad_mj.analysis.comparison import Comparison, Group
from quad_mj.analysis.tables import HEADINGS
from quad_mj.errors import QuadError

MOST_CURVES = len(style.PALETTE)  # more lines than colours cannot be told apart
MOST_SWEPT = 6
MOST_NAMED = 30


def draw(comparison: Comparison) -> dict[str, Figure]:
    """By caption."""
    groups, task = [group for group in comparison.groups if group.finished], comparison.task
    if not groups:
        return {}
    best = sorted(groups, key=_validation_cost)[:MOST_CURVES]
    shown = [group for group in groups if any(group is each for each in best)]
    note = f" (the {len(shown)} groups that validate best)" if len(shown) < len(groups) else ""

    drawn = {}
    curves = {g.label: [entry.curve for entry in g.finished if entry.curve] for g in shown}
    if any(curves.values()):
        caption = f"Learning curves: the median of the seeds, and their range{note}"
        drawn[caption] = figures.learning_curves(curves, task)
    if flights := {g.label: flight for g in shown if (flight := _recording(g))}:
        drawn[f"Responses of each group's first seed{note}"] = (
            rate_figures.response(flights, rate_figures.step_span(next(iter(flights.values()))))
            if task == "rate"
            else spiral_figures.position_errors(flights)
        )
    for key in comparison.swept[:MOST_SWEPT]:
        caption = f"Each metric against {key}: every seed, the IQM and its 95% interval"
        drawn[caption] = against(key, [group for group in groups if key in group.settings], task)
    if task == "rate":
        drawn["Settling against chatter"] = settling_against_chatter(groups, comparison.reference)
    return drawn


@style.styled()
def against(key: str, groups: list[Group], task: str) -> Figure:
    figure, axes = style.grid(3, 3, style.PAGE, 1.5, sharex=True)
    values = [group.settings[key] for group in groups]
    names = list(dict.fromkeys(map(str, values)))
    is_scale = all(type(value) in (int, float) for value in values)
    if is_scale:
        names.sort(key=float)
    is_scale = is_scale and len(names) > 8  # a few values are easier to read evenly spaced
    places = np.array(values if is_scale else [names.index(str(value)) for value in values], float)
    for plot, (metric, heading) in zip(axes.flat, HEADINGS[task].items(), strict=True):
        seeds = [(x, y) for x, g in zip(places, groups, strict=True) for y in g.values(metric)]
        plot.plot(*np.array(seeds, float).T, ".", color="0.6", markersize=3)
        whole = [n for n, group in enumerate(groups) if metric in group.estimates]
        iqm, low, high = (
            np.array([groups[n].estimates[metric] for n in whole], float).reshape(-1, 3).T
        )
        plot.vlines(places[whole], low, high, color=style.PALETTE[0])
        plot.plot(places[whole], iqm, "o", markersize=3.5)
        plot.set_ylabel(heading)
        plot.ticklabel_format(axis="y", useOffset=False)
        plot.margins(x=0.12)
    for plot in axes[-1]:
        plot.set_xlabel(key)
        if not is_scale and len(names) <= MOST_NAMED:
            plot.set_xticks(range(len(names)), names, rotation=30, ha="right")
    return figure


@style.styled()
def settling_against_chatter(groups: list[Group], reference: Any = None) -> Figure:
    figure, ((plot,),) = style.grid(width=style.PAGE, height=2.6)
    named = len(groups) <= MOST_CURVES
    colours = style.colours(group.label for group in groups)
    for series in [[group] for group in groups] if named else [groups]:
        x, y = ([v for g in series for v in g.values(key)] for key in ("chatter", "settling_ms"))
        label = series[0].label if named else "every run"
        plot.plot(x, y, "o", markersize=4, color=colours[series[0].label], label=label)
    if reference:
        plot.plot(reference["chatter"], reference["settling_ms"], "k*", label="shipped pid_tuned")
    plot.set(xlabel="chatter (throttle change per step)", ylabel="settling (ms)")
    plot.margins(0.08)
    style.legend(figure, plot, columns=3)
    return figure


def _recording(group: Group) -> Any:
    """Of the first seed. A damaged one costs the report a line in a figure, and no more."""
    with contextlib.suppress(QuadError):
        return group.finished[0].run.flight
    return None


def _validation_cost(group: Group) -> float:
    return float(
        np.median([entry.result.get("validation_cost", np.inf) for entry in group.finished])
    )
