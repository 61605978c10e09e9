"""The track benchmark's tables and figures."""

from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import figures
from quad_mj.analysis.tables import Table, number
from quad_mj.paper.data import Results
from quad_mj.reports.groups import Group, is_count
from quad_mj.tasks import Benchmark
from quad_mj.tasks.track import figures as track_figures
from quad_mj.tasks.track.agile_benchmark import AgileBenchmark
from quad_mj.tasks.track.benchmark import FamiliesBenchmark

TABLES = {  # the title, the sweeps, and the settings that name a row beside its agent
    "track_summary": ("Track benchmark", ["track_fixed", "track", "track_gains"], []),
    "track_robust": ("In the robust world", ["track_robust_fixed", "track_robust"], []),
    "track_airframes": ("On other airframes", ["airframes_fixed", "airframes"], ["airframe.name"]),
    "agile": ("Agile benchmark", ["agile_fixed", "agile"], []),
    "agile_robust": ("Agile, in the robust world", ["agile_robust_fixed", "agile_robust"], []),
}
ABLATED = {
    "task.preview_s": "no preview",
    "task.integral": "no integral",
    "task.disturbances": "no estimates",
    "agent.action": "rates for motors",
}


def tables(results: Results) -> Iterator[tuple[str, Table]]:
    for name, (title, sweeps, keys) in TABLES.items():
        groups = sorted(results.groups_of(*sweeps), key=lambda each: _median(each, "abrupt_m"))
        rows = [(", ".join(g.settings[key] for key in [*keys, "agent.name"]), g) for g in groups]
        rows.sort(key=lambda row: [row[1].settings[k] for k in keys])
        yield name, _table(title, rows, AgileBenchmark if "agile" in name else FamiliesBenchmark)
    yield "track_ablation", _table("Ablation", map(_lacking, results.groups_of("ablation")))


def drawings(results: Results) -> Iterator[tuple[str, Figure]]:
    flights = results.flights(["bptt", "ppo_penalty", "mpc", "indi"])
    yield "track_path", track_figures.path(flights)
    yield "track_distances", track_figures.distances(flights)
    curves = results.curves(["bptt", "ppo_penalty", "sac"])
    yield "track_learning", figures.learning_curves(curves, "m")


def _table(
    title: str, rows: Iterable[tuple[str, Group]], kind: type[Benchmark] = FamiliesBenchmark
) -> Table:
    headings = kind.headings
    cells = [[x, len(g.finished), *(_cell(g, key) for key in headings), g.given] for x, g in rows]
    return Table(f"{title}: medians over seeds", ["", "seeds", *headings.values(), "given"], cells)


def _cell(group: Group, metric: str) -> str:
    """Crashes are listed seed by seed."""
    if is_count(metric) or not group.values(metric):
        return ", ".join(map(str, group.values(metric)))
    return number(middle, metric) if np.isfinite(middle := _median(group, metric)) else "crash"


def _median(group: Group, metric: str) -> float:
    return float(np.median([np.inf if x is None else x for x in group.values(metric)]))


def _lacking(group: Group) -> tuple[str, Group]:
    """A group's label names only the setting that sets it apart."""
    return next((x for key, x in ABLATED.items() if key in group.label), "the whole policy"), group
