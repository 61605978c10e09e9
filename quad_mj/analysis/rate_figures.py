"""Figures of flights on the rate task. Each takes flights by their labels."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import style
from quad_mj.analysis.metrics import BAND
from quad_mj.tasks.rig import Flight

Span = tuple[float, float]


def step_span(flight: Flight) -> Span:
    """The 120 ms, on the racer, around the first step."""
    step = float(flight["time"][np.flatnonzero(flight["setpoint"].any(axis=1))[0]])
    return 0.96 * step, 1.2 * step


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
    for plot, name in zip(
        axes.flat, ("rate (deg/s)", "throttle", "acceleration (rad/s²)"), strict=True
    ):
        plot.set_ylabel(name)
        plot.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    rates.set_title(label, loc="left")
    accelerations.set_xlabel("time (s)")
    return figure


def _within(flight: Flight, span: Span | None) -> slice:
    return slice(*np.searchsorted(flight["time"], span)) if span else slice(None)
