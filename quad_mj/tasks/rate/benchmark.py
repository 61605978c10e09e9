"""The rate benchmark: 64 pulses of commanded rate."""

from collections.abc import Mapping

import numpy as np

from quad_mj.analysis.metrics import by_axis, chatter, step_metrics
from quad_mj.control import Controller
from quad_mj.sim import Airframe, Conditions, World
from quad_mj.tasks import Benchmark, Figure, Flight, Metrics, fly, published
from quad_mj.tasks.rate import scaling
from quad_mj.tasks.rate.commands import Commands, draw_setpoints, pulse_timing, pulses
from quad_mj.tasks.rate.fleet import SAMPLE_S, RateFleet

BENCHMARK_SEED = 1
SETPOINTS = 64
CRAFTS_PER_SETPOINT = 4  # in an imperfect world
WINDOW_MS, TAIL_MS, IDLE_MS = 1018, 200, 100
HEADINGS = {
    "rise_ms": "rise (ms)",
    "settling_ms": "settling (ms)",
    "overshoot_pct": "overshoot (%)",
    "steady_state_pct": "steady (%)",
    "mae_deg_s": "MAE (deg/s)",
    "throttle": "throttle",
    "idle_throttle": "idle throttle",
    "chatter": "chatter",
    "settling_failures": "never settled",
}
TRACKING_HEADINGS = {
    "mae_deg_s": "MAE (deg/s)",
    **{f"mae_deg_s_{axis}": axis for axis in ("roll", "pitch", "yaw")},
    "mse_deg2_s2": "MSE (deg²/s²)",
    "throttle": "throttle",
    "chatter": "chatter",
}


class RateBenchmark(Benchmark):
    """Its figures are the rates and the motors, within its `close_up` if it has one."""

    main_metric, sample_s = "mae_deg_s", SAMPLE_S

    def comparison(self, flights: Mapping[str, Flight]) -> Figure:
        from quad_mj.tasks.rate import figures  # matplotlib is slow to import

        span = self.close_up(next(iter(flights.values())))
        return figures.response(flights, span, band=bool(span))

    def figures(self, flights: Mapping[str, Flight], airframe: Airframe) -> dict[str, Figure]:
        from quad_mj.tasks.rate import figures

        span = self.close_up(next(iter(flights.values())))
        name = "step_response" if span else "response"
        return {name: self.comparison(flights), "motors": figures.motors(flights, span)}


class PulseBenchmark(RateBenchmark):
    title, headings = "rate benchmark", HEADINGS
    baselines, trade_off = ("linear", "pid_tuned", "pid"), ("chatter", "settling_ms")

    def __init__(self, seed: int = BENCHMARK_SEED) -> None:
        self.seed = seed

    def commands(self, airframe: Airframe, count: int = SETPOINTS) -> Commands:
        setpoints = draw_setpoints(np.random.default_rng(self.seed), count, airframe)
        return pulses(setpoints, pulse_timing(airframe), airframe.hover_throttle)

    def measure(self, controller: Controller, conditions: Conditions) -> dict[str, float]:
        airframe, pulse = conditions.airframe, self.commands(conditions.airframe)
        if conditions.world != World():
            pulse = pulse.repeated(CRAFTS_PER_SETPOINT)
        fleet = RateFleet.on(pulse, controller, conditions, self.seed, spinning=False)
        flight = fly(fleet, controller, ("rate", "throttle"), SAMPLE_S)
        scale, (on, off, _) = scaling.time_scale(airframe), pulse_timing(airframe)
        window, tail, idle = (round(ms * scale) for ms in (WINDOW_MS, TAIL_MS, IDLE_MS))

        setpoint, throttle, error = pulse.setpoint[:, 1], flight["throttle"], flight["rate"]
        error += fleet.gyro_bias  # no controller can see the bias, so it is not held against any
        step = step_metrics(error[on : on + window] / setpoint, tail)
        error[on:off] -= setpoint
        return {
            **by_axis("rise_ms", step.rise),
            **by_axis("settling_ms", step.settling),
            **by_axis("overshoot_pct", 100 * step.overshoot),
            **by_axis("steady_state_pct", 100 * step.steady_state),
            **tracking(error, throttle),
            "idle_throttle": float(throttle[on - idle : on].mean()),
            "rise_failures": int(step.never_rose.sum()),
            "settling_failures": int(step.never_settled.sum()),
        }

    def example(self, controller: Controller, conditions: Conditions) -> RateFleet:
        first = self.commands(conditions.airframe, count=1)
        return RateFleet.on(first, controller, conditions, self.seed, spinning=False)

    def close_up(self, flight: Flight) -> tuple[float, float]:
        """The 120 ms, on the racer, around the first step."""
        step = float(flight["time"][flight["setpoint"].any(axis=1).argmax()])
        return 0.96 * step, 1.2 * step

    def reference_rows(self, agent: str, conditions: Conditions) -> dict[str, Metrics]:
        return published.RATE.nearest_row(agent, conditions)


def tracking(error: np.ndarray, throttle: np.ndarray) -> dict[str, float]:
    """The metrics that need no step."""
    return {
        **by_axis("mae_deg_s", np.degrees(np.abs(error).mean(axis=0))),
        **by_axis("mse_deg2_s2", np.degrees(1) ** 2 * np.square(error).mean(axis=0)),
        "throttle": float(throttle.mean()),
        "chatter": float(chatter(throttle).mean()),
    }
