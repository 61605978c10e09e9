"""What a fitted airframe predicts, beside what the real craft did."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import signal

from quad_mj.analysis import style
from quad_mj.logs.fit.fitting import Fit
from quad_mj.logs.fit.motion import DT, delayed, smoothed
from quad_mj.logs.fit.verdict import Comparison

CLOSE_UP_S = 1.0
WINDOW, STEP_RESPONSE = 2048, 250  # steps
STICK_FLOOR = 1e-5  # of the sticks' peak power: where they have less, the response is not known
MOST_POINTS = 50_000  # in one line of a plot
COLOURS = "0.6", style.PALETTE[0]  # of the real craft, and of the fitted one


@style.styled()
def turning(fit: Fit) -> Figure:
    """Angular acceleration on the blocks that were held out, as `r2_held_out` scores it."""
    figure, axes = style.grid(3, 2, style.PAGE, 1.3, width_ratios=(2, 1))
    real, predicted = fit.held_out_acceleration
    for axis, name in enumerate(style.AXES):
        _compare(axes[axis], fit, fit.held_out, real[:, axis], predicted[:, axis])
        axes[axis, 0].set_ylabel(f"{name} (rad/s²)")
        axes[axis, 0].set_title(f"held-out R² {fit.r2_held_out[axis]:.2f}", loc="left")
    return _finished(figure, axes)


@style.styled()
def rotors(fit: Fit) -> Figure:
    """Thrust and, where the log has it, the first rotor's speed, over the whole flight."""
    motion, values = fit.problem.motion, fit.values
    thrust = smoothed(fit.thrust, 0.02)
    accel = np.nan * thrust if motion.accel is None else smoothed(motion.accel, 0.02)
    rows = {"thrust / mass (m/s²)": (accel, thrust)}
    if motion.rpm is not None:
        rpm = delayed(fit.speeds[:, 0], values["rpm_delay_s"]) * values["max_rpm"]
        rows["rotor 1 (rpm)"] = motion.rpm[:, 0], rpm
    figure, axes = style.grid(len(rows), 2, style.PAGE, 1.5, width_ratios=(2, 1))
    for plots, (label, (real, predicted)) in zip(axes, rows.items(), strict=True):
        _compare(plots, fit, fit.problem.flying, real, predicted)
        plots[0].set_ylabel(label)
    return _finished(figure, axes)


@style.styled()
def replay(responses: Comparison) -> Figure:
    """Each axis's step response, by Wiener deconvolution, and the spectrum of its error."""
    figure, axes = style.grid(3, 2, style.PAGE, 1.3)
    welch: Any = {"fs": 1 / DT, "nperseg": WINDOW, "axis": 0}
    for label, each, colour in zip(("real", "replayed"), responses, COLOURS, strict=True):
        error = each.gyro - each.setpoint
        hz, sticks = signal.welch(each.setpoint, **welch)
        shared = signal.csd(each.setpoint, error, **welch)[1]
        transfer = (sticks + shared) / (sticks + STICK_FLOOR * sticks.max(axis=0) + 1e-30)
        # The floor blurs the response both ways in time, so the sum starts before the step.
        impulse = np.roll(np.fft.irfft(transfer, axis=0), STEP_RESPONSE, axis=0)
        step = impulse.cumsum(axis=0)[STEP_RESPONSE : 2 * STEP_RESPONSE]
        spectrum = np.degrees(np.sqrt(signal.welch(error, **welch)[1]))
        for axis, (left, right) in enumerate(axes):
            left.plot(DT * np.arange(len(step)), step[:, axis], label=label, color=colour)
            right.loglog(hz[1:], spectrum[1:, axis], color=colour, lw=0.7)
    for name, (left, right) in zip(style.AXES, axes, strict=True):
        left.set_ylabel(f"{name}: step response")
        right.set_ylabel("error (deg/s/√Hz)")
        style.log_scale(right.xaxis)
        style.log_scale(right.yaxis)
    return _finished(figure, axes, "frequency (Hz)")


def _compare(plots: Any, fit: Fit, shown: np.ndarray, *pair: np.ndarray) -> None:
    """Real and predicted: all the steps that are shown, and a close-up of the real peak."""
    peak, half = int(np.argmax(np.nan_to_num(abs(pair[0])) * shown)), round(CLOSE_UP_S / 2 / DT)
    spans = slice(0, None, 1 + len(shown) // MOST_POINTS), slice(max(peak - half, 0), peak + half)
    for plot, span in zip(plots, spans, strict=True):
        for label, values, colour in zip(("real", "predicted"), pair, COLOURS, strict=True):
            line = np.where(shown, values, np.nan)[span]
            plot.plot(fit.problem.motion.time[span], line, label=label, color=colour, lw=0.7)


def _finished(figure: Figure, axes: Any, on_the_right: str = "time (s)") -> Figure:
    axes[-1, 0].set_xlabel("time (s)")
    axes[-1, 1].set_xlabel(on_the_right)
    style.legend(figure, axes[0, 0])
    return figure
