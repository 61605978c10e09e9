"""Figures that serve any task."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import style
from quad_mj.control.classical.pid import Pid

Curve = Mapping[str, np.ndarray]
_X_AXES = {"steps": ("env steps (millions)", 1e6), "seconds": ("wall time (s)", 1)}


@style.styled()
def learning_curves(
    curves: Mapping[str, Sequence[Curve]],
    error_unit: str,
    most_steps: float = np.inf,
    against: str = "steps",
) -> Figure:
    """For each label, the median of its runs and a band from the lowest to the highest. A run
    that ended sooner than the others keeps its last value."""
    figure, axes = style.grid(1, 2, style.PAGE, 1.9)
    looks, (x_name, x_unit) = style.looks(curves, linestyle=style.DASHES), _X_AXES[against]
    is_tuning = all("reward" not in curve for runs in curves.values() for curve in runs)
    columns = {"cost": "cost"} if is_tuning else {"reward": "reward per step"}
    columns["error"] = f"training error ({error_unit})"
    for plot, (column, name) in zip(axes.flat, columns.items(), strict=True):
        for label, runs in curves.items():
            if runs := [curve for curve in runs if {column, against} <= curve.keys()]:
                longest = max(runs, key=lambda curve: curve[against][-1])
                x = longest[against][longest["steps"] <= most_steps]
                values = [np.interp(x, curve[against], curve[column]) for curve in runs]
                low, middle, high = np.quantile(values, [0, 0.5, 1], axis=0)
                colour = looks[label]["color"]
                plot.fill_between(x / x_unit, low, high, color=colour, alpha=0.2, lw=0)
                plot.plot(x / x_unit, middle, label=label, **looks[label])
        plot.set(xlabel=x_name, ylabel=name)
    style.log_scale(axes[0, 1].yaxis)
    style.legend(figure, axes[0, 1], columns=3)
    return figure


@style.styled()
def gains(
    pid: Pid, flight: Mapping[str, np.ndarray], span: tuple[float, float] | None = None
) -> Figure:
    """One panel for each kind of gain, with a line for each axis."""
    panels: dict[tuple[str, str], list[int]] = {}
    for index, (name, unit) in enumerate(zip(pid.gain_names, pid.gain_units, strict=True)):
        panels.setdefault((name[-2:].title(), unit), []).append(index)
    figure, axes = style.grid(len(panels), 1, style.PAGE, 1.05, sharex=True)
    for plot, ((kind, unit), indices) in zip(axes.flat, panels.items(), strict=True):
        labels = [pid.gain_names[index][:-3] for index in indices]
        plot.plot(flight["time"], flight["gains"][:, indices], linewidth=0.7, label=labels)
        plot.set(ylabel=f"{kind}\n({unit.replace('0.001 throttle', '‰')})", xlim=span)
        plot.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    axes[-1, 0].set_xlabel("time (s)")
    return figure
