"""How controllers get worse as one disturbance at a time grows."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from quad_mj.analysis import benchmark, style
from quad_mj.analysis.tables import HEADINGS, Table
from quad_mj.files import read_preset
from quad_mj.settings import World
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks.rig import Pilot

LEVELS = (0, 2 / 3, 4 / 3, 2)  # times the spreads of `world=robust`
METRIC = {"rate": "mae_deg_s", "spiral": "rmse_unseen_m"}
_NEED_FREE_FLIGHT = ("mass", "wind_m_s", "gust_m_s")


class Sample(NamedTuple):
    disturbance: str
    spread: float
    controller: str
    metrics: benchmark.Metrics


def disturbances(task: str) -> list[str]:
    return [name for name in World.model_fields if task != "rate" or name not in _NEED_FREE_FLIGHT]


def sweep(pilots: Mapping[str, Pilot], conditions: Conditions) -> Iterator[Sample]:
    robust, task = read_preset("world", "robust"), next(iter(pilots.values())).task
    known: dict[tuple[str, World], benchmark.Metrics] = {}
    for name in disturbances(task):
        for spread in (level * robust[name] for level in LEVELS):
            air = {"drag": robust["drag"]} if name in ("wind_m_s", "gust_m_s") else {}
            world = World(**air | {name: spread})
            for label, pilot in pilots.items():
                if (label, world) not in known:
                    known[label, world] = benchmark.measure(pilot, replace(conditions, world=world))
                yield Sample(name, spread, label, known[label, world])


def table(samples: list[Sample]) -> Table:
    keys = list(samples[0].metrics)
    rows = [[*s[:3], *("crash" if v is None else v for v in s.metrics.values())] for s in samples]
    return Table("", ["disturbance", "spread", "controller", *keys], rows)


@style.styled()
def figure(samples: list[Sample], task: str) -> Figure:
    names, key = disturbances(task), METRIC[task]
    drawn, axes = style.grid(-(-len(names) // 4), 4, style.PAGE, 1.4)
    colours = style.colours(dict.fromkeys(sample.controller for sample in samples))
    for plot, name in zip(axes.flat, names, strict=False):
        for label, colour in colours.items():
            own = [s for s in samples if (s.disturbance, s.controller) == (name, label)]
            spreads, values = np.array([(s.spread, s.metrics[key]) for s in own], float).T
            plot.plot(spreads, values, "o-", markersize=2.5, color=colour, label=label)
            crashed = [bool(s.metrics.get("crashes")) for s in own]
            top = plot.get_xaxis_transform()
            plot.plot(spreads[crashed], [0.95] * sum(crashed), "x", color=colour, transform=top)
        plot.set(xlabel=f"world.{name}", ylim=(0, 1.15 * plot.get_ylim()[1]))
    for plot in axes.flat[len(names) :]:
        plot.remove()
    drawn.supylabel(HEADINGS[task][key] + "; × marks crashes" * (task == "spiral"), fontsize=8)
    style.legend(drawn, axes[0, 0])
    return drawn
