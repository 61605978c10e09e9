"""Fly a pilot's logged commands, and set the result beside the real craft's."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import rate_benchmark, style
from quad_mj.analysis.metrics import by_axis
from quad_mj.logs import FlightLog
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks.commands import Commands
from quad_mj.tasks.rig import Pilot, fly

HEADINGS = {
    "mae_deg_s": "MAE (deg/s)",
    **{f"mae_deg_s_{axis}": axis for axis in style.AXES},
    "mse_deg2_s2": "MSE (deg²/s²)",
    "throttle": "throttle",
    "chatter": "chatter",
}
CLOSE_UP_S = 1.5
MOST_POINTS = 100_000  # in one line of a plot


def commands(log: FlightLog, collective: np.ndarray | float) -> Commands:
    values = np.column_stack([log.setpoint, np.broadcast_to(collective, log.time.shape)])
    return Commands(1000 * log.time[None], values[None], round(1000 * log.time[-1]) + 1)


def measure(
    pilot: Pilot, conditions: Conditions, commands: Commands
) -> tuple[dict[str, float], np.ndarray]:
    """The metrics, and the rate at each millisecond."""
    rig = rate_benchmark.started(conditions, commands, spinning=True)
    flight = fly(rig, pilot, ("rate", "setpoint", "throttle"))
    rate = flight["rate"] + rig.sim.imu.bias
    return rate_benchmark.tracking(rate - flight["setpoint"], flight["throttle"]), rate[:, 0]


def real_metrics(log: FlightLog) -> dict[str, float]:
    assert log.gyro is not None
    error = np.degrees(log.gyro - log.setpoint)
    return by_axis("mae_deg_s", np.abs(error)) | by_axis("mse_deg2_s2", error**2)


@style.styled()
def figure(log: FlightLog, rates: Mapping[str, np.ndarray]) -> Figure:
    """The whole flight, and a close-up of its sharpest command."""
    drawn, axes = style.grid(3, 2, style.PAGE, 1.3, sharex="col", width_ratios=(2, 1))
    sharpest = log.time[np.abs(log.setpoint).sum(axis=1).argmax()]
    spans = (0, np.inf), (sharpest - CLOSE_UP_S / 2, sharpest + CLOSE_UP_S / 2)
    colours = style.colours(rates)
    lines = [("real gyro", log.time, log.gyro, {"color": "0.6"})] if log.gyro is not None else []
    for label, rate in reversed(list(rates.items())):
        lines.append((label, np.arange(len(rate)) / 1000, rate, {"color": colours[label]}))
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
