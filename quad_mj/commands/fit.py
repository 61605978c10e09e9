"""`quad-mj fit`."""

import re
import shlex
from pathlib import Path
from typing import Any

import numpy as np

from quad_mj.analysis import style
from quad_mj.analysis.tables import Table
from quad_mj.commands import terminal
from quad_mj.common import QuadError, files
from quad_mj.control.betaflight.tune import has_tune
from quad_mj.logs.fit import airborne, fitting, verdict
from quad_mj.logs.fit import figures as fit_figures
from quad_mj.logs.fit.motion import DT
from quad_mj.logs.reading import read_motion
from quad_mj.sim.airframe import fit_record

MAX_LOGS = 10
HEADINGS = {
    "mae_deg_s": "MAE (deg/s)",
    **{f"mae_deg_s_{x}": x for x in style.AXES},
    "chatter": "chatter",
}


def run(
    logs: list[Path], mass_kg: float, arm_m: float, flight: int | None, out: Path | None
) -> None:
    fitting.check_size(mass_kg, arm_m)
    if len(logs) > MAX_LOGS:
        raise QuadError(f"{len(logs)} logs are over the limit of {MAX_LOGS} for one fit")
    if len({path.expanduser().resolve() for path in logs}) < len(logs):
        raise QuadError("a log is named twice, which would make the fit seem surer than it is")
    flights = [_flight(path, flight, len(logs)) for path in logs]
    with files.about(*logs), airborne.blaming([flaw for each in flights for flaw in each.flaws]):
        fit = fitting.fit_flights(flights, mass_kg, arm_m)
        text = fit.mjcf()
        replay = verdict.replay(fit.problem.flights, text)
    judged = verdict.judge(fit, replay)

    folder = files.output_folder(out, "fit_" + re.sub(r"[^\w -]+", "_", logs[0].stem))
    files.write_text(airframe := folder / "airframe.xml", judged.added_to(text))
    files.write_json(folder / "fit.json", _summary(fit, judged, replay))
    style.save(fit_figures.turning(fit), folder / "figures" / "turning")
    style.save(fit_figures.rotors(fit), folder / "figures" / "rotors")
    for path, each in zip(logs, flights, strict=True):
        if each not in fit.problem.flights:
            print(f"{path} is left out: it has no setpoints from rate mode, and the others do.")
    print(*_report(fit), sep="\n")
    if replay:
        style.save(fit_figures.replay(replay), folder / "figures" / "replay")
        rows = {"the real craft": replay.real.metrics, "the fitted craft": replay.replayed.metrics}
        terminal.print_table(Table.of_metrics("The log's own gains and sticks", HEADINGS, rows))
    print(f"{judged} {judged.advice}".strip())
    if judged.grade == "poor":
        print("Nothing that is trained on it can be exported for a board.")
    else:
        chosen = shlex.quote(f"airframe.mjcf={airframe}")
        print(f"Train on it: quad-mj train experiment=flight {chosen}")
        if has_tune(fit.header):
            own = shlex.quote(str(folder))
            print(f"Or get gains to paste: quad-mj export {own} --format betaflight-cli")


def _flight(path: Path, number: int | None, logs: int) -> airborne.Flight:
    """What is known before the fit is said before it."""
    log = read_motion(path.expanduser(), number)
    label = f"{path}: " * (logs > 1)
    for note in log.notes:
        print(label + note)
    for flaw in verdict.header_flaws(log):
        print(f"{label}Note that {flaw.reasons[0]}.", flush=True)
    with files.about(path):
        flight = airborne.flight_of(log, logs)
    for note in flight.log.notes[len(log.notes) :]:
        print(label + note)
    return flight


def _summary(
    fit: fitting.Fit, judged: fit_record.Verdict, replay: verdict.Comparison | None
) -> dict[str, Any]:
    notes = [note for flight in fit.problem.flights for note in flight.log.notes]
    return {
        "format": files.FORMAT,
        **fit.sheet,
        "arm_m": fit.problem.arm,
        "standard_deviation": fit.deviations,
        "r2_held_out": fit.r2_held_out.tolist(),
        "verdict": judged.grade,
        "reasons": judged.reasons,
        "advice": judged.advice,
        "replay": replay
        and replay.replayed.metrics | {f"real_{k}": x for k, x in replay.real.metrics.items()},
        "airborne_s": float(fit.problem.flying.sum() * DT),
        "notes": [*notes, *fit.assumptions],
        "header": fit.header,
    }


def _report(fit: fitting.Fit) -> list[str]:
    def shown(key: str) -> str:
        words = [f"{x:.3g}" if x < 1000 else f"{x:.0f}" for x in np.ravel(fit.sheet[key])]
        for n, deviation in enumerate(np.ravel(fit.deviations.get(key, []))):
            words[n] += f" ± {deviation:.2g}" if deviation < 100 else f" ± {deviation:.0f}"
        return ", ".join(words)

    scores = dict(zip(style.AXES, fit.r2_held_out, strict=True))
    rows = {key: shown(key) for key in fit.sheet if key not in ("mass_kg", "rotors")}
    rows["spins"] = ", ".join(fit.airframe.spin)
    rows["r2_held_out"] = ", ".join(f"{axis} {score:.2f}" for axis, score in scores.items())
    lines = [f"Fitted to {fit.problem.flying.sum() * DT:.0f} s of flight:"]
    return lines + [f"  {key:21}{value}" for key, value in rows.items()] + fit.assumptions
