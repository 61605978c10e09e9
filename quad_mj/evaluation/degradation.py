"""How controllers get worse as one disturbance at a time grows."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from rich.progress import track

from quad_mj.analysis import style
from quad_mj.analysis.tables import Table
from quad_mj.common import files
from quad_mj.evaluation.evaluation import Evaluation
from quad_mj.runs.settings import titled
from quad_mj.sim import World
from quad_mj.tasks import Benchmark, Metrics, Task

LEVELS = (0, 2 / 3, 4 / 3, 2)  # times the spreads of `world=robust`
_NEED_FREE_FLIGHT = ("mass", "wind_m_s", "gust_m_s")


class Sample(NamedTuple):
    disturbance: str
    spread: float
    controller: str
    metrics: Metrics


def save(evaluation: Evaluation, folder: Path) -> None:
    benchmark, names = evaluation.benchmark, disturbances(evaluation.task)
    quick = [name for name in benchmark.baselines if name not in benchmark.slow_baselines]
    weaker = set(quick[1:]) - {evaluation.label}
    labels = [label for label in evaluation.controllers if label not in weaker]
    samples = list(_sweep(evaluation, labels, names))
    title = titled(benchmark, evaluation.settings.config | {"world": World().model_dump()})
    files.write_text(folder / "degradation.csv", _table(title, samples).with_title_column().csv())
    style.save(_figure(title, samples, benchmark), folder / "figures" / "degradation")


def disturbances(task: Task) -> list[str]:
    robust = task.relevant(World(**files.read_preset("world", "robust")))
    spreads = (name for name, spread in robust if spread)
    return [name for name in spreads if not task.fleet.pinned or name not in _NEED_FREE_FLIGHT]


def _sweep(evaluation: Evaluation, labels: list[str], names: list[str]) -> Iterator[Sample]:
    @cache  # every disturbance starts from the same world
    def measure(label: str, world: World) -> Metrics:
        conditions = replace(evaluation.conditions, world=world)
        return evaluation.benchmark.measure(evaluation.controllers[label], conditions)

    robust = files.read_preset("world", "robust")
    for name, level, label in track(list(product(names, LEVELS, labels)), "Disturbing"):
        air = {"drag": robust["drag"]} if name in ("wind_m_s", "gust_m_s") else {}
        spread = level * robust[name]
        yield Sample(name, spread, label, measure(label, World(**air | {name: spread})))


def _table(title: str, samples: list[Sample]) -> Table:
    keys = list(samples[0].metrics)
    rows = [[*s[:3], *("crash" if v is None else v for v in s.metrics.values())] for s in samples]
    return Table(title, ["disturbance", "spread", "controller", *keys], rows)


@style.styled()
def _figure(title: str, samples: list[Sample], benchmark: Benchmark) -> Figure:
    names, key = list(dict.fromkeys(s.disturbance for s in samples)), benchmark.main_metric
    drawn, plots = style.panels(len(names), columns=4, height=1.4)
    colours = style.colours(dict.fromkeys(sample.controller for sample in samples))
    for plot, name in zip(plots, names, strict=True):
        for label, colour in colours.items():
            own = [s for s in samples if (s.disturbance, s.controller) == (name, label)]
            spreads, values = np.array([(s.spread, s.metrics[key]) for s in own], float).T
            plot.plot(spreads, values, "o-", markersize=2.5, color=colour, label=label)
            crashed = [bool(s.metrics.get("crashes")) for s in own]
            top = plot.get_xaxis_transform()
            plot.plot(spreads[crashed], [0.95] * sum(crashed), "x", color=colour, transform=top)
        plot.set(xlabel=f"world.{name}", ylim=(0, 1.15 * plot.get_ylim()[1]))
    note = "; × marks crashes" * ("crashes" in samples[0].metrics)
    drawn.supylabel(benchmark.headings[key] + note, fontsize=8)
    style.caption(drawn, title)
    style.legend(drawn, plots[0])
    return drawn
