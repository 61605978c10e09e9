"""Fly generalists beside RAPTOR in RotorPy: on its three crafts, clean and rough."""

import argparse
from collections.abc import Callable, Mapping
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

import quad_mj
from benchmarks import pages
from benchmarks.rotorpy import batched
from benchmarks.rotorpy.fleet import CRAFTS, ROUGH, RotorPyFleet
from benchmarks.rotorpy.flights import FLIGHTS, LOST_M, PATHS, SKIPPED_S
from benchmarks.rotorpy.raptor import Raptor
from quad_mj.analysis.tables import Table, number
from quad_mj.common.errors import QuadError

RAPTOR = "RAPTOR"
COMPARED = ("eight_5.5", "eight_3.5", "smooth", "zigzag")
STRAYED_M = 1.0  # from a path, a flight is lost
MOST_COUNTED_M = 0.5  # of a flight of RAPTOR's, however far off it was
FLOWN = "RAPTOR has flown ten real quadrotors. These generalists have flown none."

Case = tuple[str, bool]  # a craft, and whether its flights are rough
Maker = Callable[[bool], Any]  # a new controller, for rough flights or for clean ones


class Flown(NamedTuple):
    """One controller in one case."""

    paths: np.ndarray  # which of `COMPARED` each flight is
    distance: np.ndarray  # each flight's mean after the first second
    is_lost: np.ndarray
    throws_lost: int

    def mean(self, path: str) -> float:
        return float(self.distance[self.paths == path].mean())

    def lost(self, path: str) -> int:
        return int(self.is_lost[self.paths == path].sum())


def ratio(raptor: Flown, ours: Flown, path: str) -> float:
    """How many times closer ours is. A flight that is lost can only lower it."""
    counted = np.minimum(raptor.distance[raptor.paths == path], MOST_COUNTED_M).mean()
    return 0.0 if ours.lost(path) else float(counted / ours.mean(path))


def fly(makers: Mapping[str, Maker], cases: list[Case]) -> dict[str, dict[Case, Flown]]:
    """All in one simulator, with the same starts and the same noise for each controller."""
    flights, names = [], [path for path in COMPARED for _ in range(FLIGHTS.get(path, 1))]
    for make, (craft, rough) in product(makers.values(), cases):
        paths = [each for path in COMPARED for each in PATHS[path](FLIGHTS.get(path, 1), craft)]
        for missions in (paths, PATHS["throw"](FLIGHTS["throw"], craft)):
            controller = make(rough)
            flights.append((RotorPyFleet(craft, missions, controller, rough), controller))
    flown = zip((fleet for fleet, _ in flights), batched.distances(flights), strict=True)

    def next_case() -> Flown:
        (fleet, distance), (thrown, thrown_distance) = next(flown), next(flown)
        mean = distance[round(SKIPPED_S / fleet.dt) :].mean(axis=0)
        is_lost = fleet.crashed | (distance.max(axis=0) > STRAYED_M)
        throws_lost = (thrown.crashed | (thrown_distance[-1] > LOST_M)).sum()
        return Flown(np.array(names), mean, is_lost, int(throws_lost))

    return {label: {case: next_case() for case in cases} for label in makers}


def each_case(results: Mapping[str, Mapping[Case, Flown]]) -> Table:
    def cell(label: str, case: Case, path: str) -> str:
        own = results[label][case]
        times = f" ({ratio(results[RAPTOR][case], own, path):.1f}×)" * (label != RAPTOR)
        return number(own.mean(path)) + times + f", {own.lost(path)} lost" * bool(own.lost(path))

    rows = [
        [craft + ", rough" * rough, label]
        + [cell(label, (craft, rough), path) for path in COMPARED]
        + [own[craft, rough].throws_lost]
        for craft, rough in results[RAPTOR]
        for label, own in results.items()
    ]
    title = "In RotorPy: mean distance (m) after the first second, and times closer than RAPTOR"
    return Table(title, ["", "", *COMPARED, f"throws lost, of {FLIGHTS['throw']}"], rows)


def summary(results: Mapping[str, Mapping[Case, Flown]]) -> Table:
    raptor, rows = results[RAPTOR], []
    every = list(product(raptor, COMPARED))
    is_kept = np.array([not raptor[case].lost(path) for case, path in every])
    for label, own in results.items():
        ratios = np.array([ratio(raptor[case], own[case], path) for case, path in every])
        means = (np.prod(x ** (1 / len(x))) for x in (ratios, ratios[is_kept]))
        times = [f"{x:.1f}" * (label != RAPTOR) for x in (*means, ratios.min())]
        lost = sum(int(each.is_lost.sum()) for each in own.values())
        rows.append([label, *times, lost, sum(each.throws_lost for each in own.values())])
    header = (
        *("", "geometric mean", f"in the {is_kept.sum()} where RAPTOR lost no flight", "least"),
        *("path flights lost", f"throws lost, of {FLIGHTS['throw'] * len(raptor)}"),
    )
    return Table(f"Times closer than RAPTOR, over {len(every)} cases", header, rows)


def generalist(name: str, rough: bool) -> Any:
    """One with only RAPTOR's inputs is told nothing, and any other how late its estimate is."""
    untold = quad_mj.load_controller(name)
    if set(untold.inputs) <= {*Raptor.inputs, "ref_yaw"}:
        return untold
    return quad_mj.load_controller(name, lateness_s=rough * ROUGH.estimate_delay_s)


if __name__ == "__main__":
    command = "python -m benchmarks.rotorpy.beside_raptor"
    parser = argparse.ArgumentParser(prog=command, description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="RUN", help="a run folder, or a shipped name")
    parser.add_argument("--crafts", nargs="+", choices=CRAFTS, default=list(CRAFTS))
    parser.add_argument("--docs", action="store_true", help="update docs/rotorpy.md")
    asked = parser.parse_args()
    makers: dict[str, Maker] = {RAPTOR: lambda _: Raptor()}
    makers |= {name: partial(generalist, name) for name in asked.runs}
    try:
        results = fly(makers, list(product(dict.fromkeys(asked.crafts), (False, True))))
    except QuadError as error:
        parser.error(str(error))
    for place, table in {"cases": each_case(results), "ratios": summary(results)}.items():
        pages.show(table, "rotorpy.md" if asked.docs else None, place)
    print(FLOWN)
