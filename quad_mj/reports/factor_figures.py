"""Each metric against one swept factor, with a series for each combination of the others."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import style
from quad_mj.reports.groups import Group, differing, is_count, levels, swept_keys

FEW_VALUES = 8  # these are easier to read evenly spaced
MOST_NAMED = 30
MOST_SERIES = len(style.MARKERS) * len(style.PALETTE)
COLUMNS = 3


def factors(groups: Sequence[Group]) -> dict[str, list[str]]:
    """Each swept key, with those that changed in step with it, as the keys of one preset do.
    A search changes all its keys in every trial, and each of them is a factor."""
    in_step: dict[Any, list[str]] = defaultdict(list)
    for key in swept_keys(groups):
        pattern = levels(groups, key)
        in_step[pattern if max(pattern) < FEW_VALUES else key].append(key)
    return {key: others for key, *others in in_step.values()}


def series(key: str, groups: Sequence[Group]) -> dict[str, list[Group]]:
    """The groups that have this setting, by the other factors that differ at one value of it."""
    groups = [group for group in groups if key in group.settings]
    at_value = defaultdict(list)
    for group in groups:
        at_value[str(group.settings[key])].append(group)
    varying = {other for alike in at_value.values() for other in differing(alike)}
    others = [
        other for other in factors(groups) if other in varying or other == "agent.name" != key
    ]
    found = defaultdict(list)
    for group in groups:
        found[group.named(others)].append(group)
    return found


@style.styled()
def against(key: str, series: Mapping[str, Sequence[Group]], headings: Mapping[str, str]) -> Figure:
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
        line = "-" if is_number and not is_scale else "none"
        for plot, metric in zip(plots, headings, strict=True):
            _draw(plot, x, groups, metric, label=label, linestyle=line, **looks[label])
    for plot, (metric, heading) in zip(plots, headings.items(), strict=True):
        plot.set(ylabel=heading, xmargin=0.1)
        plot.ticklabel_format(axis="y", useOffset=False)
        if is_count(metric):
            plot.set_ylim(np.array([-0.05, 1]) * max(plot.get_ylim()[1], 1.05))
            plot.locator_params(axis="y", integer=True)
    for plot in plots[-COLUMNS:]:
        _name_axis(plot, key, [] if is_scale else names)
    if is_scale and float(names[-1]) > 30 * float(names[0]) > 0:
        style.log_scale(plots[0].xaxis)
    if len(series) > 1:
        style.legend(figure, plots[0])
    return figure


def _name_axis(plot: Any, key: str, names: list[str]) -> None:
    plot.set_xlabel(key)
    plot.tick_params(labelbottom=True)
    if 0 < len(names) <= MOST_NAMED:
        slant = {"rotation": 30, "ha": "right"} if len("".join(names)) > 20 else {}
        plot.set_xticks(range(len(names)), [textwrap.fill(name, 24) for name in names], **slant)


def _draw(plot: Any, x: np.ndarray, groups: Sequence[Group], metric: str, **look: Any) -> None:
    """Every seed, and what the table says of the group. A crash leaves a gap."""
    seeds = [(at, y) for at, group in zip(x, groups, strict=True) for y in group.values(metric)]
    dots = np.array(seeds, float).reshape(-1, 2).T
    plot.plot(*dots, ".", color=look["color"], alpha=0.45, markersize=6, markeredgewidth=0)
    middle, low, high = np.array([_summary(group, metric) for group in groups], float).T
    plot.vlines(x, low, high, color=look["color"], linewidth=0.8)
    plot.plot(x, middle, markersize=3.5, **look)


def _summary(group: Group, metric: str) -> tuple[float | None, ...]:
    if metric not in group.estimates:
        return None, None, None
    return (group.total(metric), None, None) if is_count(metric) else group.estimates[metric]
