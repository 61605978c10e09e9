"""Figures of flights on the rate task. Each takes flights by their labels."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import style
from quad_mj.analysis.metrics import BAND
from quad_mj.tasks import Flight

if TYPE_CHECKING:
    from quad_mj.logs import FlightLog

Span = tuple[float, float]
CLOSE_UP_S = 1.5
MOST_POINTS = 100_000  # in one line of a plot


@style.styled()
def response(flights: Mapping[str, Flight], span: Span | None = None, band: bool = True) -> Figure:
    """Each axis's rate as the gyro would give it without noise, and the ±10% band."""
    figure, axes = style.grid(1, 3, style.PAGE, 1.7) if span else style.grid(3, 1, style.PAGE, 1.2)
    first, colours = next(iter(flights.values())), style.colours(flights)
    shown = _within(first, span)
    time = first["time"][shown]
    for axis, (name, plot) in enumerate(zip(style.AXES, axes.flat, strict=True)):
        setpoint = np.degrees(first["setpoint"][shown, axis])
        if band:
            edges = (1 - BAND) * setpoint, (1 + BAND) * setpoint
            plot.fill_between(time, *edges, color="0.88", linewidth=0)
        plot.plot(time, setpoint, "k--", linewidth=0.7, label="setpoint" + band * " ±10%")
        for label, flight in reversed(list(flights.items())):
            rate = np.degrees(flight["rate"] + flight["gyro_bias"])[shown, axis]
            plot.plot(time, rate, color=colours[label], label=label)
        plot.set_ylabel(f"{name} rate (deg/s)")
    for plot in axes[-1]:
        plot.set_xlabel("time (s)")
    style.legend(figure, axes[0, 0], columns=6)
    return figure


@style.styled()
def motors(flights: Mapping[str, Flight], span: Span | None = None) -> Figure:
    figure, axes = style.grid(len(flights), 1, style.PAGE, 1.2, sharex=True)
    for (label, flight), plot in zip(flights.items(), axes.flat, strict=True):
        shown = _within(flight, span)
        for rotor, throttle in enumerate(flight["throttle"][shown].T, 1):
            plot.plot(flight["time"][shown], throttle, linewidth=0.7, label=f"rotor {rotor}")
        plot.set(ylabel="throttle", ylim=(-0.03, 1.03))
        plot.set_title(label, loc="left")
    axes[-1, 0].set_xlabel("time (s)")
    style.legend(figure, axes[0, 0])
    return figure


@style.styled()
def tracking(label: str, flight: Flight) -> Figure:
    """Rates, throttles and angular acceleration of one flight."""
    figure, axes = style.grid(3, 1, style.PAGE, 1.3, sharex=True)
    rates, throttles, accelerations = axes.flat
    time, rate = flight["time"], np.degrees(flight["rate"] + flight["gyro_bias"])
    rates.plot(time, np.degrees(flight["setpoint"]), "k--", linewidth=0.5)
    rates.plot(time, rate, label=style.AXES)
    throttles.plot(time, flight["throttle"], linewidth=0.6, label=[f"rotor {n}" for n in "1234"])
    accelerations.plot(time, np.gradient(flight["rate"], time, axis=0), label=style.AXES)
    names = "rate (deg/s)", "throttle", "acceleration (rad/s²)"
    for plot, name in zip(axes.flat, names, strict=True):
        plot.set_ylabel(name)
        plot.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    rates.set_title(label, loc="left")
    accelerations.set_xlabel("time (s)")
    return figure


@style.styled()
def replay(log: "FlightLog", flights: Mapping[str, Flight]) -> Figure:
    """The whole flight, and a close-up of its sharpest command."""
    drawn, axes = style.grid(3, 2, style.PAGE, 1.3, sharex="col", width_ratios=(2, 1))
    sharpest = log.time[np.abs(log.setpoint).sum(axis=1).argmax()]
    spans = (0, np.inf), (sharpest - CLOSE_UP_S / 2, sharpest + CLOSE_UP_S / 2)
    colours = style.colours(flights)
    lines = [("real gyro", log.time, log.gyro, {"color": "0.6"})] if log.gyro is not None else []
    for label, flight in reversed(list(flights.items())):
        rate = flight["rate"] + flight["gyro_bias"]
        lines.append((label, flight["time"], rate, {"color": colours[label]}))
    lines.append(("setpoint", log.time, log.setpoint, {"color": "k", "linestyle": ":"}))
    for (axis, column), plot in np.ndenumerate(axes):
        for label, time, rate, look in lines:
            first, last = np.searchsorted(time, spans[column])
            shown = slice(first, last, 1 + (last - first) // MOST_POINTS)
            plot.plot(time[shown], np.degrees(rate[shown, axis]), label=label, lw=0.7, **look)
        axes[axis, 0].set_ylabel(f"{style.AXES[axis]} rate (deg/s)")
        axes[-1, column].set_xlabel("time (s)")
    style.legend(drawn, axes[0, 0], columns=5)
    return drawn


def _within(flight: Flight, span: Span | None) -> slice:
    return slice(*np.searchsorted(flight["time"], span)) if span else slice(None)
