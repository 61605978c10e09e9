"""The rate study's tables and figures, and our own of settling against chatter."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from quad_mj.analysis import figures, style
from quad_mj.analysis.tables import Table, number
from quad_mj.paper.data import Results
from quad_mj.sim import Conditions
from quad_mj.sim.simulator import Simulator
from quad_mj.tasks import Flight, fly
from quad_mj.tasks.published import RATE
from quad_mj.tasks.rate import figures as rate_figures
from quad_mj.tasks.rate.benchmark import HEADINGS
from quad_mj.tasks.rate.commands import draw_steps
from quad_mj.tasks.rate.fleet import RateFleet

# Each of the study's controllers, with ours that stand beside it.
FAMILIES = {
    "ppo_penalty": ("paper_ppo", "ppo_penalty"),
    "sac": ("paper_sac", "sac"),
    "pid": ("pid", "pid_zn", "pid_tuned"),
}
TABLES = {
    "rise_ms": "Rise time (ms)",
    "settling_ms": "Settling time (ms)",
    "overshoot_pct": "Overshoot (%)",
    "steady_state_pct": "Steady-state error (%)",
    "mae_deg_s": "Mean absolute error (deg/s)",
    "mse_deg2_s2": "Mean square error (deg²/s²)",
}
ROBUST = ["robust", "robust_linear", "robust_pid"]
BUDGETS = {  # the title, and the sweeps
    "rate_chatter": ("The tuned PID at each chatter budget", ["chatter"]),
    "rate_robust": ("Rate benchmark over 256 drawn racers", ROBUST),
}
GYRO_SAMPLES = 5977  # as many as the study took


def tables(results: Results) -> Iterator[tuple[str, Table]]:
    for key, title in TABLES.items():
        columns = {f"{key}_{axis}": axis for axis in style.AXES} | {key: "mean"}
        yield f"rate_{key}", Table(title, ["", *columns.values()], _rows(results, columns))
    others = [results.row(agent, HEADINGS) for agent in ("linear", "ddpg_pid", "ppo_clip")]
    rows = _rows(results, HEADINGS) + others
    yield "rate_summary", Table("Rate benchmark", ["", *HEADINGS.values()], rows)
    yield "rate_propeller", _propeller(results.first_run("pid").conditions)

    for name, (title, sweeps) in BUDGETS.items():
        rows = [
            [_budget_label(group.settings), str(len(group.finished)), *map(group.cell, HEADINGS)]
            for group in results.groups_of(*sweeps)
        ]
        yield name, Table(title, ["", "seeds", *HEADINGS.values()], rows)


def drawings(results: Results) -> Iterator[tuple[str, Figure]]:
    conditions = results.first_run("pid").conditions
    yield "rate_gyro_noise", _gyro_noise(conditions)
    for name, agents in (("", ("ppo_penalty", "sac")), ("_presets", ("paper_ppo", "paper_sac"))):
        curves = results.curves(agents)
        yield f"rate_learning{name}", figures.learning_curves(curves, "deg/s")
        first = figures.learning_curves(curves, "deg/s", most_steps=1e6)
        yield f"rate_learning{name}_first_million", first

    for agent in ("ppo_penalty", "sac", "pid", "pid_tuned"):
        flight = _on_steps(results.controller(agent), conditions)
        yield f"rate_tracking_{agent}", rate_figures.tracking(agent, flight)

    flights = results.flights(["ppo_penalty", "sac", "linear", "pid_tuned", "pid"])
    yield "rate_step_whole", rate_figures.response(flights, band=False)
    yield "rate_step_window", rate_figures.response(flights, (0.49, 1.53))
    yield "rate_step_close", rate_figures.response(flights, (0.505, 0.575))
    presets = results.flights(["paper_ppo", "paper_sac", "pid_tuned", "pid"])
    yield "rate_step_window_presets", rate_figures.response(presets, (0.49, 1.53))
    yield "rate_settling_against_chatter", _trade_off(results)


def _on_steps(controller: Any, conditions: Conditions) -> Flight:
    """One episode like those of training."""
    commands = draw_steps(np.random.default_rng(0), 1, conditions.airframe, 100)
    fleet = RateFleet.on(commands, controller, conditions, seed=1)
    signals = fly(fleet, controller, ("rate", "gyro_bias", "setpoint", "throttle"))
    flight = {name: values[:, 0] for name, values in signals.items()}
    return flight | {"time": fleet.dt * np.arange(commands.duration_ms)}


def _rows(results: Results, keys: Collection[str]) -> list[list[str]]:
    rows = []
    for theirs, ours in FAMILIES.items():
        rows.append([RATE.labels[theirs], *(f"{RATE.rows[theirs].get(key, '')}" for key in keys)])
        rows += [results.row(agent, keys) for agent in ours]
    return rows


def _budget_label(settings: dict) -> str:
    name, budget = settings["agent.name"], settings.get("agent.chatter_budget")
    return f"{name}, budget {budget}" if budget else f"{name}, on a pilot's commands"


def _propeller(conditions: Conditions) -> Table:
    airframe, stated = conditions.airframe, RATE.stated["propeller"]
    density, diameter = stated["density"], stated["diameter"]
    k_t, k_q = airframe.thrust_coefficient[0], airframe.torque_coefficient[0]
    per_k = (2 * np.pi) ** 2 / (density * diameter**4)
    rows = [
        ["K_T (N s²)", f"{stated['k_t']:.3e}", f"{k_t:.3e}"],
        ["K_Q (N m s²)", f"{stated['k_q']:.3e}", f"{k_q:.3e}"],
        ["C_T", "", number(k_t * per_k)],
        ["C_Q", "", number(k_q * per_k / diameter)],
    ]
    return Table("Propeller constants", ["", "study", "our racer"], rows)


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
    tuned = [*results.groups_of("chatter"), results.groups["pid_tuned"]]
    curve = sorted((g.estimates["chatter"].iqm, g.estimates["settling_ms"].iqm) for g in tuned)
    plot.plot(*np.transpose(curve), ".-", color=style.AGENT_COLOURS["pid_tuned"], label="pid_tuned")
    for agent, marker in (("ppo_penalty", "o"), ("sac", "s"), ("ddpg_pid", "^"), ("linear", "D")):
        points = map(results.groups[agent].values, ("chatter", "settling_ms"))
        plot.plot(*points, marker, markersize=3, color=style.AGENT_COLOURS[agent], label=agent)
    plot.set(xlabel="chatter (throttle change per step)", ylabel="settling (ms)")
    plot.margins(0.05)
    style.log_scale(plot.xaxis)
    style.legend(figure, plot, columns=2)
    return figure
