"""The pictures of docs/generalist-results.md."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from benchmarks.generalist.studies import LAGS_S, THRUSTS_TO_WEIGHT, Map
from quad_mj.analysis import style
from quad_mj.sim.craft_range import RANGE
from quad_mj.tasks.track.generalist_benchmark import UNSEEN, airframes

BLUE, GREY = style.PALETTE[0], "0.45"


@style.styled()
def beside_mpc(ours: pd.DataFrame, mpc: pd.DataFrame) -> Figure:
    crafts = airframes()[UNSEEN]
    numbers = {
        "mass (kg)": [craft.mass for craft in crafts],
        "thrust to weight": [craft.most_load for craft in crafts],
        "motor lag (ms)": [1000 * craft.lag[0] for craft in crafts],
    }
    figure, axes = style.panels(len(numbers), len(numbers), height=1.8, sharey=True)
    looks = {"generalist": (ours, BLUE, "o"), "mpc": (mpc, style.AGENT_COLOURS["mpc"], "s")}
    for panel, (name, values) in zip(axes, numbers.items(), strict=True):
        for label, (own, colour, marker) in looks.items():
            millimetres = 1000 * own.distance_m[UNSEEN]
            panel.plot(values, millimetres, marker, color=colour, ms=2.5, label=label)
        panel.set(xlabel=name, xlim=(min(values) / 1.15, max(values) * 1.15))
        style.log_scale(panel.xaxis)
    style.log_scale(axes[0].yaxis)
    axes[0].set_ylabel("mean distance (mm)")
    style.legend(figure, axes[0])
    style.caption(figure, "The 64 unseen crafts in the robust world. One that crashed has no mark.")
    return figure


@style.styled()
def adapting(distances: Mapping[str, np.ndarray], dt: float) -> Figure:
    (_, undisturbed), *events = distances.items()
    time = dt * np.arange(len(undisturbed))
    figure, axes = style.panels(len(events), len(events), height=1.7, sharey=True)
    for panel, (name, own) in zip(axes, events, strict=True):
        low, middle, high = 1000 * np.percentile(own, (25, 50, 75), axis=1)
        panel.fill_between(time, low, high, color=BLUE, alpha=0.2, linewidth=0)
        panel.plot(time, middle, color=BLUE, label="median, with the middle half of the crafts")
        usual = 1000 * np.median(undisturbed, axis=1)
        panel.plot(time, usual, "--", color=GREY, label="undisturbed, and switched on 4 s before")
        panel.set(title=name, xlabel="time since (s)", xlim=(0, time[-1]))
    axes[0].set(ylabel="distance (mm)", ylim=(1, None))
    style.log_scale(axes[0].yaxis)
    style.legend(figure, axes[0])
    style.caption(figure, "The 64 unseen crafts on their smooth paths, in the robust world.")
    return figure


@style.styled()
def failure_map(flown: Map) -> Figure:
    figure, axes = style.panels(3, 3, height=2.1, sharey=True)
    share = {"cmap": "Oranges", "vmin": 0, "vmax": 130}
    by_distance = {"cmap": "Blues", "norm": LogNorm(4, 400)}
    _cells(axes[0], "median distance (mm)", 1000 * flown.distance, **by_distance)
    _cells(axes[1], "paths crashed (%)", 100 * flown.crashes, **share)
    _cells(axes[2], "throws lost (%)", 100 * flown.throws_lost, **share)
    axes[0].set_yticks(range(len(LAGS_S)), [f"{1000 * lag:g}" for lag in LAGS_S])
    axes[0].set_ylabel("motor lag (ms)")
    style.caption(figure, "The frame is the trained range. ×: half or more crashed.")
    return figure


def _cells(panel: Any, title: str, values: np.ndarray, **colours: Any) -> None:
    panel.imshow(np.ma.masked_invalid(values), origin="lower", aspect="auto", **colours)
    for (row, column), value in np.ndenumerate(values):
        text = f"{value:.0f}" if np.isfinite(value) else "×"
        panel.text(column, row, text * bool(value), ha="center", va="center", fontsize=6)
    left, right = _edges(THRUSTS_TO_WEIGHT, *RANGE["thrust to weight"])
    bottom, top = _edges(LAGS_S, *RANGE["motor lag in s"])
    panel.add_patch(Rectangle((left, bottom), right - left, top - bottom, fill=False, lw=1))
    panel.set_xticks(range(len(THRUSTS_TO_WEIGHT)), [f"{x:g}" for x in THRUSTS_TO_WEIGHT])
    panel.set(title=title, xlabel="thrust to weight")
    panel.grid(False)


def _edges(cells: tuple[float, ...], low: float, high: float) -> tuple[float, float]:
    inside = [k for k, value in enumerate(cells) if low <= value <= high]
    return inside[0] - 0.5, inside[-1] + 0.5
