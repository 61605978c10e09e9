"""Figures of flights along a trajectory."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import style
from quad_mj.sim.arrays import euler_angles
from quad_mj.tasks.fleet import Flight
from quad_mj.tasks.track.rewards import SAFE_ANGLE


@style.styled()
def path(flights: Mapping[str, Flight]) -> Figure:
    figure = Figure((style.COLUMN, 3.3), layout="constrained")
    plot, colours = figure.add_subplot(projection="3d"), style.colours(flights)
    longest = max(flights.values(), key=lambda flight: len(flight["time"]))
    for label, flight in reversed(list(flights.items())):
        plot.plot(*flight["pos"].T, color=colours[label], label=label)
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
    figure, axes = style.grid(3, 1, style.PAGE, 1.1, sharex=True)
    colours, first = style.colours(flights), next(iter(flights.values()))
    for axis, plot in enumerate(axes.flat):
        for label, flight in reversed(list(flights.items())):
            plot.plot(flight["time"], flight["pos"][:, axis], color=colours[label], label=label)
        plot.plot(first["time"], first["ref_pos"][:, axis], "k--", lw=0.7, label="reference")
        plot.set_ylabel(f"{'xyz'[axis]} (m)")
    axes[-1, 0].set_xlabel("time (s)")
    style.legend(figure, axes[0, 0])
    return figure


@style.styled()
def position_errors(flights: Mapping[str, Flight]) -> Figure:
    """The errors are linear within 0.1 m and logarithmic beyond, so that the stop fits too."""
    figure, axes = style.grid(3, 1, style.PAGE, 1.1, sharex=True)
    colours = style.colours(flights)
    for axis, plot in enumerate(axes.flat):
        for label, flight in reversed(list(flights.items())):
            error = (flight["pos"] - flight["ref_pos"])[:, axis]
            plot.plot(flight["time"], error, color=colours[label], label=label)
        plot.set_yscale("symlog", linthresh=0.1)
        plot.set(
            ylabel=f"{'xyz'[axis]} error (m)", ylim=(-10, 10), yticks=[-10, -1, -0.1, 0, 0.1, 1, 10]
        )
        plot.yaxis.set_major_formatter("{x:g}")
    axes[-1, 0].set_xlabel("time (s)")
    style.legend(figure, axes[0, 0], columns=6)
    return figure


@style.styled()
def distances(flights: Mapping[str, Flight]) -> Figure:
    """Linear within 1 cm and logarithmic beyond, so that good and poor flights both show."""
    figure, ((plot,),) = style.grid(1, 1, style.PAGE, 1.9)
    colours = style.colours(flights)
    for label, flight in reversed(list(flights.items())):
        distance = np.linalg.norm(flight["pos"] - flight["ref_pos"], axis=1)
        plot.plot(flight["time"], distance, color=colours[label], label=label)
    plot.set_yscale("symlog", linthresh=0.01, linscale=0.5)
    plot.set(xlabel="time (s)", ylabel="distance (m)", ylim=(0, None))
    plot.yaxis.set_major_formatter("{x:g}")
    style.legend(figure, plot, columns=6)
    return figure


@style.styled()
def attitude(label: str, flight: Flight) -> Figure:
    figure, axes = style.grid(3, 1, style.PAGE, 1.1, sharex=True)
    angles, targets = np.degrees(euler_angles(flight["quat"])), flight.get("attitude_target")
    for axis, plot in enumerate(axes.flat):
        if targets is not None:
            plot.plot(flight["time"], np.degrees(targets[:, axis]), "k--", lw=0.7, label="target")
        plot.plot(flight["time"], angles[:, axis], color=style.colours([label])[label], label=label)
        plot.set_ylabel(f"{style.AXES[axis]} (deg)")
    for plot in axes[:2, 0]:
        plot.axhline(np.degrees(SAFE_ANGLE), color="0.5", linestyle=":", label="±30°")
        plot.axhline(-np.degrees(SAFE_ANGLE), color="0.5", linestyle=":")
    axes[-1, 0].set_xlabel("time (s)")
    style.legend(figure, axes[0, 0])
    return figure


@style.styled()
def thrust(flights: Mapping[str, Flight], weight: float) -> Figure:
    figure, ((plot,),) = style.grid(height=1.8)
    colours = style.colours(flights)
    for label, flight in reversed(list(flights.items())):
        plot.plot(flight["time"], flight["thrust"].sum(axis=1), color=colours[label], label=label)
    plot.axhline(weight, color="k", linestyle="--", linewidth=0.7, label=f"weight, {weight:.2f} N")
    plot.set(xlabel="time (s)", ylabel="thrust (N)")
    style.legend(figure, plot, columns=2)
    return figure
