"""The tables of docs/generalist-results.md."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.generalist import rivals, studies
from quad_mj.analysis.tables import Table, number
from quad_mj.runs.run import Run
from quad_mj.tasks.track import generalist_benchmark as benchmark

MPCS = {"mpc": "mpc, at its best", "mpc_as_shipped": "mpc, as shipped"}
DELAY_FACTORS = (0, 0.5, 1, 1.5)
NEAR_M, STILL_RAD_S = 0.05, 0.2
BACK_WITHIN = 1.5  # times the undisturbed distance
Runs = Mapping[str, Run]


def per_craft(run: Run, world: str) -> pd.DataFrame:
    flown = benchmark.GeneralistBenchmark().per_craft(run.controller(), run.conditions, world)
    return pd.DataFrame(flown, index=[craft.name for craft in benchmark.airframes()])


def distance(value: float) -> str:
    return number(float(value) if np.isfinite(value) else None)


def unseen(flown: Mapping[str, pd.DataFrame]) -> Table:
    """Against each MPC: the ratio of the medians, and the median of the crafts' ratios."""
    mpcs = {label: rivals.kept()[name][benchmark.UNSEEN] for name, label in MPCS.items()}
    keys, rows = [f"{name}_m" for name in (*benchmark.PATHS, "distance")], []
    for label, own in (mpcs | {label: x[benchmark.UNSEEN] for label, x in flown.items()}).items():
        ours = own.distance_m
        ratios = [
            f"{ours.median() / mpc.distance_m.median():.2f}; {(ours / mpc.distance_m).median():.2f}"
            for mpc in mpcs.values()
        ]
        counts = int(own.crashes.sum()), int(own.throws_lost.sum())
        medians = [distance(own[key].median()) for key in keys]
        rows.append([label, *medians, *ratios, *counts, number(own.chatter.median())])
    count = benchmark.UNSEEN.stop
    header = (
        *("", *benchmark.PATHS, "all three", *(f"over {label}" for label in mpcs)),
        f"crashes, of {count * len(benchmark.PATHS)}",
        *(f"throws lost, of {count * benchmark.THROWS}", "chatter"),
    )
    return Table("The unseen crafts in the robust world: median distance (m)", header, rows)


def stock(flown: Mapping[str, pd.DataFrame]) -> Table:
    kept = rivals.kept()
    specialists = pd.concat(own for name, own in kept.items() if name.startswith("bptt"))
    every = {label: kept[name] for name, label in MPCS.items()} | {"bptt": specialists, **flown}
    rows = [
        [label, *(distance(own.distance_m[x]) if x in own.index else "" for x in benchmark.STOCK)]
        for label, own in every.items()
    ]
    title = "The stock crafts in the robust world: mean distance (m)"
    return Table(title, ["", *benchmark.STOCK], rows)


def failures(flown: Mapping[str, pd.DataFrame]) -> list[str]:
    return [
        f"{label}: {name.replace('_', ' ')} on {', '.join(own.index[own[name] > 0])}"
        for label, own in flown.items()
        for name in ("crashes", "throws_lost")
        if own[name].any()
    ]


def events(distances: Mapping[str, np.ndarray], dt: float) -> Table:
    (_, undisturbed), *others = distances.items()
    rows = []
    for name, own in others:
        is_off = np.median(own, axis=1) > BACK_WITHIN * np.median(undisturbed, axis=1)
        back = "never" if is_off[-1] else f"{dt * (np.flatnonzero(is_off).max(initial=-1) + 1):.1f}"
        farthest = own.max(axis=0)
        crashes = int((farthest > benchmark.STRAYED_M).sum())
        rows.append([name, number(np.median(farthest)), back, f"{crashes} of {own.shape[1]}"])
    header = "", "farthest, median (m)", f"back within {BACK_WITHIN:g} times (s)", "crashes"
    return Table("After an event", header, rows)


def settling(runs: Runs) -> Table:
    rows = []
    for (label, run), factor in product(runs.items(), DELAY_FACTORS):
        farthest, swing = studies.after_a_nudge(run, factor)
        is_near = farthest < NEAR_M
        delays = " and ".join(f"{1000 * x:g}" for x in studies.delays_s(run, factor))
        counts = farthest > benchmark.STRAYED_M, is_near, is_near & (swing < STILL_RAD_S)
        rows.append([label, f"{factor:g}", delays, *map(sum, counts), f"{np.median(swing):.2f}"])
    header = (
        *("", "times trained", "delays (ms)", "crashed", f"within {NEAR_M:g} m", "and still"),
        "median RMS rate (rad/s)",
    )
    return Table(f"After a nudge: of {len(benchmark.airframes())} crafts", header, rows)


def cruiser(runs: Runs) -> Table:
    shipped = Run.find("track/bptt_robust").result
    rows = {"track/bptt_robust": shipped["metrics"]}
    rows |= {label: studies.on_the_cruiser(run) for label, run in runs.items()}
    keys = "flyable_m", "abrupt_m", "spiral_m", "crashes", "chatter"
    headings = {key: shipped["headings"][key] for key in keys}
    return Table.of_metrics("The cruiser's track benchmark, in the robust world", headings, rows)
