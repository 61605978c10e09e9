"""Figures of flights along a trajectory."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import style
from quad_mj.sim.arrays import euler_angles, norm
from quad_mj.tasks import Flight
from quad_mj.tasks.track.rewards import SAFE_ANGLE


@style.styled()
def path(flights: Mapping[str, Flight]) -> Figure:
    figure = Figure((style.COLUMN, 3.3), layout="constrained")
    plot, colours = figure.add_subplot(projection="3d"), style.colours(flights)
    longest = max(flights.values(), key=lambda flight: len(flight["time"]))
    for label, flight in reversed(list(flights.items())):
        plot.plot(*flight["pos"].T, color=colours[label], label=label)
        _mark_crash(plot, flight, flight["pos"].T, colours[label])
    plot.plot(*longest["ref_pos"].T, "k--", linewidth=0.6, label="reference")
    plot.set(xlabel="x (m)", ylabel="y (m)", zlabel="z (m)")
    plot.locator_params(nbins=4)
    span = np.ptp(longest["ref_pos"], axis=0)
    if span[2] < span.max() / 10:  # a level path would show its millimetres as metres
        plot.set_zlim(longest["ref_pos"][:, 2].mean() + np.array([-1, 1]) * span.max() / 4)
    plot.set_box_aspect(None, zoom=0.85)
    style.legend(figure, plot, columns=3)
    return figure


@style.styled()
def positions(flights: Mapping[str, Flight]) -> Figure:
    figure, plots = _over_time(flights, lambda flight: flight["pos"], [f"{x} (m)" for x in "xyz"])
    longest = max(flights.values(), key=lambda flight: len(flight["time"]))
    for plot, reference in zip(plots, longest["ref_pos"].T, strict=True):
        plot.plot(longest["time"], reference, "k--", lw=0.7, label="reference")
    style.legend(figure, plots[0])
    return figure


@style.styled()
def position_errors(flights: Mapping[str, Flight]) -> Figure:
    """The errors are linear within 0.1 m and logarithmic beyond, so that the stop fits too."""
    figure, plots = _over_time(flights, _error, [f"{x} error (m)" for x in "xyz"])
    for plot in plots:
        plot.set_yscale("symlog", linthresh=0.1)
        plot.set(ylim=(-10, 10), yticks=[-10, -1, -0.1, 0, 0.1, 1, 10])
        plot.yaxis.set_major_formatter("{x:g}")
    style.legend(figure, plots[0], columns=6)
    return figure


@style.styled()
def distances(flights: Mapping[str, Flight]) -> Figure:
    """Linear within 1 cm and logarithmic beyond, so that good and poor flights both show."""
    figure, (plot,) = _over_time(flights, lambda flight: norm(_error(flight)), ["distance (m)"])
    plot.set_yscale("symlog", linthresh=0.01, linscale=0.5)
    plot.set_ylim(0, None)
    plot.yaxis.set_major_formatter("{x:g}")
    style.legend(figure, plot, columns=6)
    return figure


@style.styled()
def attitude(label: str, flight: Flight) -> Figure:
    names = [f"{axis} (deg)" for axis in style.AXES]
    angles = np.degrees(euler_angles(flight["quat"]))
    figure, plots = _over_time({label: flight}, lambda _: angles, names)
    for plot, target in zip(plots, np.degrees(flight.get("attitude_target", [])).T, strict=False):
        plot.plot(flight["time"], target, "k--", lw=0.7, label="target", zorder=1.9)
    for plot in plots[:2]:
        plot.axhline(np.degrees(SAFE_ANGLE), color="0.5", linestyle=":", label="±30°")
        plot.axhline(-np.degrees(SAFE_ANGLE), color="0.5", linestyle=":")
    style.legend(figure, plots[0])
    return figure


@style.styled()
def thrust(flights: Mapping[str, Flight], weight: float) -> Figure:
    figure, (plot,) = _over_time(flights, lambda x: x["thrust"].sum(axis=1), ["thrust (N)"])
    figure.set_figwidth(style.COLUMN)
    plot.axhline(weight, color="k", linestyle="--", linewidth=0.7, label=f"weight, {weight:.2f} N")
    style.legend(figure, plot, columns=2)
    return figure


def _mark_crash(plot: Any, flight: Flight, line: Any, colour: str) -> None:
    if np.any(flight.get("crashed")):
        plot.plot(*(values[-1:] for values in line), "x", color=colour, markersize=7)


def _error(flight: Flight) -> np.ndarray:
    return flight["pos"] - flight["ref_pos"]


def _over_time(
    flights: Mapping[str, Flight], signal: Callable[[Flight], np.ndarray], names: list[str]
) -> tuple[Figure, Any]:
    """A panel for each column of the signal, with the first flight on top of the others."""
    figure, axes = style.grid(len(names), 1, style.PAGE, 1.1 if names[1:] else 1.9, sharex=True)
    for label, colour in reversed(style.colours(flights).items()):
        columns = np.atleast_2d(signal(flights[label]).T)
        for plot, name, column in zip(axes.flat, names, columns, strict=True):
            plot.plot(flights[label]["time"], column, color=colour, label=label)
            _mark_crash(plot, flights[label], [flights[label]["time"], column], colour)
            plot.set_ylabel(name)
    axes[-1, 0].set_xlabel("time (s)")
    return figure, axes[:, 0]
