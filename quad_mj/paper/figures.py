"""The paper's figures, by file name: the studies', and our own."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from quad_mj.analysis import figures, style
from quad_mj.paper.data import Results
from quad_mj.sim import Conditions
from quad_mj.sim.simulator import Simulator
from quad_mj.tasks import Flight
from quad_mj.tasks.rate import figures as rate_figures
from quad_mj.tasks.rate.benchmark import PulseBenchmark
from quad_mj.tasks.rate.commands import draw_steps
from quad_mj.tasks.rate.fleet import RateFleet
from quad_mj.tasks.track import figures as track_figures
from quad_mj.tasks.track.spiral_benchmark import SpiralBenchmark

GYRO_SAMPLES = 5977  # as many as the study took


def drawings(rate: Results, spiral: Results, track: Results) -> Iterator[tuple[str, Figure]]:
    conditions = rate.first_run("pid").conditions
    yield "rate_gyro_noise", _gyro_noise(conditions)
    for name, agents in (("", ("ppo_penalty", "sac")), ("_presets", ("paper_ppo", "paper_sac"))):
        yield f"rate_learning{name}", _learning(rate, *agents)
        yield f"rate_learning{name}_first_million", _learning(rate, *agents, most_steps=1e6)
    for agent in ("ppo_penalty", "sac", "pid", "pid_tuned"):
        flight = _Steps().record(rate.first_run(agent).controller(), conditions)
        yield f"rate_tracking_{agent}", rate_figures.tracking(agent, flight)
    flights = _flights(rate, "ppo_penalty", "sac", "linear", "pid_tuned", "pid")
    yield "rate_step_whole", rate_figures.response(flights, band=False)
    yield "rate_step_window", rate_figures.response(flights, (0.49, 1.53))
    yield "rate_step_close", rate_figures.response(flights, (0.505, 0.575))
    presets = _flights(rate, "paper_ppo", "paper_sac", "pid_tuned", "pid")
    yield "rate_step_window_presets", rate_figures.response(presets, (0.49, 1.53))
    yield "rate_settling_against_chatter", _trade_off(rate)

    yield "spiral_learning", _learning(spiral, "ddpg_pid", "ppo_penalty", "sac")
    yield "spiral_learning_preset", _learning(spiral, "paper_ddpg")
    flights = _flights(spiral, "ddpg_pid", "geometric", "pid_tuned", "pid")
    pid = spiral.first_run("ddpg_pid").controller().architecture.pid
    for name, figure in SpiralBenchmark().figures(flights, pid.airframe).items():
        yield f"spiral_{name}", figure
    yield "spiral_gains", figures.gains(pid, flights["ddpg_pid"])
    yield "spiral_position", track_figures.positions(flights)

    flights = _flights(track, "bptt", "ppo_penalty", "mpc", "indi")
    yield "track_path", track_figures.path(flights)
    yield "track_distances", track_figures.distances(flights)
    yield "track_learning", _learning(track, "bptt", "ppo_penalty", "sac")


def _learning(results: Results, *agents: str, most_steps: float = np.inf) -> Figure:
    curves = {x: [entry.run.curve for entry in results.groups[x].finished] for x in agents}
    unit = results.first_run(agents[0]).result["error_unit"]
    return figures.learning_curves(curves, unit, most_steps)


def _flights(results: Results, *agents: str) -> dict[str, Flight]:
    """Of seed 0, on the benchmark."""
    return {
        agent: run.settings.task.benchmark().record(run.controller(), run.conditions)
        for agent, run in zip(agents, map(results.first_run, agents), strict=True)
    }


class _Steps(PulseBenchmark):
    def example(self, controller: Any, conditions: Conditions) -> RateFleet:
        """One episode like those of training."""
        commands = draw_steps(np.random.default_rng(0), 1, conditions.airframe, 100)
        return RateFleet.on(commands, controller, conditions, self.seed)


@style.styled()
def _gyro_noise(conditions: Conditions) -> Figure:
    sim = Simulator(conditions, GYRO_SAMPLES, 0.001, pinned=True)
    sim.seed(0)
    sim.reset(np.arange(GYRO_SAMPLES), rotor_speed=0)
    sim.read_gyro()
    figure, axes = style.grid(1, 3, style.PAGE, 1.5, sharey=True)
    for axis, readings, plot in zip(style.AXES, np.degrees(sim.gyro.T), axes.flat, strict=True):
        mean, deviation = stats.norm.fit(readings)
        _, edges, _ = plot.hist(readings, 40, density=True, color="0.75")
        plot.plot(edges, stats.norm.pdf(edges, mean, deviation), "k")
        plot.set(xlabel=f"{axis} gyro at rest (deg/s)", title=f"μ {mean:.3f}, σ {deviation:.3f}")
    axes[0, 0].set_ylabel("density (s/deg)")
    return figure


@style.styled()
def _trade_off(results: Results) -> Figure:
    figure, ((plot,),) = style.grid(height=2.2)
    metrics = "chatter", "settling_ms"
    tuned = [*results.groups_of("chatter"), results.groups["pid_tuned"]]
    curve = sorted([g.estimate(key).value for key in metrics] for g in tuned)
    plot.plot(*np.array(curve).T, ".-", color=style.AGENT_COLOURS["pid_tuned"], label="pid_tuned")
    for agent, marker in (("ppo_penalty", "o"), ("sac", "s"), ("ddpg_pid", "^"), ("linear", "D")):
        points = map(results.groups[agent].values, metrics)
        plot.plot(*points, marker, markersize=3, color=style.AGENT_COLOURS[agent], label=agent)
    plot.set(xlabel="chatter (throttle change per step)", ylabel="settling (ms)")
    plot.margins(0.05)
    style.log_scale(plot.xaxis)
    style.legend(figure, plot, columns=2)
    return figure
