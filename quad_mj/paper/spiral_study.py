"""The spiral study's tables and figures."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import figures
from quad_mj.analysis.tables import Table, number, numbers
from quad_mj.paper.data import Results
from quad_mj.tasks.published import SPIRAL
from quad_mj.tasks.track import figures as spiral_figures
from quad_mj.tasks.track.spiral_benchmark import HEADINGS, SpiralBenchmark

FAMILIES = {
    "pid": ("paper_pid", "pid", "pid_tuned", "geometric"),
    "ddpg_pid": ("paper_ddpg", "ddpg_pid", "ppo_penalty", "sac"),
}
RECOVERY = {
    f"{axis}_{key}": f"{axis} {name}"
    for axis in ("roll", "pitch")
    for key, name in (("rise_s", "rise (s)"), ("overshoot_pct", "overshoot (%)"))
} | {"chatter": "chatter"}


def tables(results: Results) -> Iterator[tuple[str, Table]]:
    yield "spiral_summary", _beside(results, "Spiral benchmark", HEADINGS)
    yield "spiral_recovery", _beside(results, "Recovery from 20°, and chatter", RECOVERY)
    yield "spiral_episodes", _episodes(results)


def drawings(results: Results) -> Iterator[tuple[str, Figure]]:
    for name, agents in (("", ["ddpg_pid", "ppo_penalty", "sac"]), ("_preset", ["paper_ddpg"])):
        yield f"spiral_learning{name}", figures.learning_curves(results.curves(agents), "m")
    flights = results.flights(["ddpg_pid", "geometric", "pid_tuned", "pid"])
    pid = results.controller("ddpg_pid").architecture.pid
    for name, figure in SpiralBenchmark().figures(flights, pid.airframe).items():
        yield f"spiral_{name}", figure
    yield "spiral_gains", figures.gains(pid, flights["ddpg_pid"])
    yield "spiral_position", spiral_figures.positions(flights)


def _beside(results: Results, title: str, headings: dict[str, str]) -> Table:
    rows = []
    for theirs, ours in FAMILIES.items():
        cells = [f"{SPIRAL.rows[theirs].get(key, '')}" for key in headings]
        rows += [[SPIRAL.labels[theirs], *cells]] * any(cells)
        for agent in ours:
            if start := results.first_run(agent).result.get("start_metrics"):
                rows.append([f"{agent}, untrained", *numbers(start, headings)])
            rows.append(results.row(agent, headings))
    return Table(title, ["", *headings.values()], rows)


def _episodes(results: Results) -> Table:
    """The preset's mean return in each range, from the running totals of its curve."""
    curve = results.groups["paper_ddpg"].finished[0].curve
    earned = np.cumsum(curve["reward"] * np.diff(curve["steps"], prepend=0))
    rows = []
    for first, last, low, high in SPIRAL.stated["episode_rewards"]:
        before, after = np.interp([first - 1, last], [0, *curve["episodes"]], [0, *earned])
        mean = (after - before) / (last - first + 1)
        rows.append([f"{first}–{last}", f"{low} to {high}", number(mean)])
    return Table("Reward per episode", ["episodes", "study", "paper_ddpg, seed 0"], rows)
