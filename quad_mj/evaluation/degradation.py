"""How controllers get worse as one disturbance at a time grows."""

from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from rich.progress import track

from quad_mj.analysis import style
from quad_mj.analysis.tables import Table, crashes_named
from quad_mj.common import files
from quad_mj.evaluation.evaluation import Evaluation
from quad_mj.runs.settings import titled
from quad_mj.sim import World
from quad_mj.tasks import Benchmark, Metrics

LEVELS = (0, 2 / 3, 4 / 3, 2)  # times the spreads of `world=robust`
ROBUST = files.read_preset("world", "robust")
_NEED_FREE_FLIGHT = ("mass", "wind_m_s", "gust_m_s")


def save(evaluation: Evaluation, folder: Path) -> None:
    @cache  # every disturbance starts from the same world
    def measure(label: str, world: World) -> Metrics:
        conditions = replace(evaluation.conditions, world=world)
        return benchmark.measure(evaluation.controllers[label], conditions)

    benchmark, task, rows = evaluation.benchmark, evaluation.task, []
    unfelt = _NEED_FREE_FLIGHT if task.fleet.pinned else ()
    names = [name for name, x in task.relevant(World(**ROBUST)) if x and name not in unfelt]
    quick = [name for name in benchmark.baselines if name not in benchmark.slow_baselines]
    weaker = set(quick[1:]) - {evaluation.label}
    labels = [label for label in evaluation.controllers if label not in weaker]
    title = titled(benchmark, evaluation.settings.config | {"world": World().model_dump()})
    for name, level, label in track(list(product(names, LEVELS, labels)), "Disturbing"):
        air = {"drag": ROBUST["drag"]} if name in ("wind_m_s", "gust_m_s") else {}
        point = {"disturbance": name, "spread": level * ROBUST[name], "controller": label}
        metrics = measure(label, World(**air | {name: point["spread"]}))
        rows.append(point | crashes_named(metrics) | {"conditions": title})
    files.write_text(folder / "degradation.csv", Table.of_records(rows).csv())
    style.save(_figure(pd.DataFrame(rows), benchmark), folder / "figures" / "degradation")


@style.styled()
def _figure(rows: pd.DataFrame, benchmark: Benchmark) -> Figure:
    key, by_disturbance = benchmark.main_metric, rows.groupby("disturbance", sort=False)
    drawn, plots = style.panels(len(by_disturbance), columns=4, height=1.4)
    colours = style.colours(rows["controller"].unique())
    for plot, (name, disturbed) in zip(plots, by_disturbance, strict=True):
        for label, own in disturbed.groupby("controller", sort=False):
            values, colour = pd.to_numeric(own[key], errors="coerce"), colours[label]
            plot.plot(own["spread"], values, "o-", markersize=2.5, color=colour, label=label)
            marks = np.where(own.get("crashes", 0 * own["spread"]), 0.95, np.nan)
            plot.plot(own["spread"], marks, "x", color=colour, transform=plot.get_xaxis_transform())
        plot.set(xlabel=f"world.{name}", ylim=(0, 1.15 * plot.get_ylim()[1]))
    drawn.supylabel(benchmark.headings[key] + "; × marks crashes" * ("crashes" in rows), fontsize=8)
    style.caption(drawn, rows["conditions"][0])
    style.legend(drawn, plots[0])
    return drawn
