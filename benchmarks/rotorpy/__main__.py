"""Fly runs in RotorPy. Make one for a craft from the sheet of that name, beside this file."""

import argparse

from benchmarks.rotorpy import flights
from benchmarks.rotorpy.fleet import CRAFTS
from quad_mj.common.errors import QuadError
from quad_mj.runs.run import Run

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.rotorpy", description=__doc__)
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a run folder, or a shipped name")
    parser.add_argument("--crafts", nargs="+", choices=CRAFTS, default=["hummingbird"])
    parser.add_argument("--paths", nargs="+", choices=flights.PATHS, default=list(flights.PATHS))
    parser.add_argument("--flights", type=int, help=f"of a drawn path; else {flights.FLIGHTS}")
    parser.add_argument("--rough", action="store_true", help="late and noisy")
    parser.add_argument("--trust-code", action="store_true", help="run the code that a run names")
    asked = parser.parse_args()
    if asked.flights is not None and asked.flights < 1:
        parser.error("--flights must be at least 1")
    try:
        flown = {name: Run.find(name, asked.trust_code).controller() for name in asked.runs}
        cases = [(*each, craft, asked.rough) for each in flown.items() for craft in asked.crafts]
        table = flights.table(cases, asked.paths, asked.flights)
    except QuadError as error:
        parser.error(str(error))
    print(f"### {table.title}\n\n{table.markdown()}")
