"""`quad-mj fit`."""

import re
import shlex
from pathlib import Path
from typing import Any

import numpy as np

from quad_mj import files, folders
from quad_mj.analysis import style
from quad_mj.control.betaflight_limits import check_fittable
from quad_mj.errors import QuadError
from quad_mj.logs import fit_figures, fitting
from quad_mj.logs.motion import DT
from quad_mj.logs.reading import read_motion

WEAK_R2 = 0.5


def run(log: Path, mass_kg: float, arm_m: float, flight: int | None, out: Path | None) -> None:
    fitting.check_size(mass_kg, arm_m)
    record = read_motion(log.expanduser(), flight)
    for note in record.notes:
        print(note)
    name = re.sub(r"[^\w -]+", "_", log.stem)
    try:
        check_fittable(record.header)
        fit = fitting.fit(record, mass_kg, arm_m)
        fit.check_score()
        text = fit.mjcf(name)
    except QuadError as error:
        raise QuadError(f"{log}: {error}") from error

    folder = folders.output_folder(out, f"fit_{name}")
    files.write_text(airframe := folder / "airframe.xml", text)
    files.write_json(folder / "fit.json", _summary(fit))
    style.save(fit_figures.turning(fit), folder / "figures" / "turning")
    style.save(fit_figures.rotors(fit), folder / "figures" / "rotors")
    print(*fit.log.notes[len(record.notes) :], *_report(fit), sep="\n")
    chosen = shlex.quote(f"airframe.mjcf={airframe}")
    print(f"Train on it: quad-mj train experiment=flight {chosen}")


def _summary(fit: fitting.Fit) -> dict[str, Any]:
    return {
        "format": files.FORMAT,
        **fit.sheet,
        "arm_m": fit.problem.arm,
        "standard_deviation": fit.deviations,
        "r2_held_out": fit.r2_held_out.tolist(),
        "airborne_s": float(fit.problem.flying.sum() * DT),
        "notes": [*fit.log.notes, *fit.assumptions],
        "header": fit.log.header,
    }


def _report(fit: fitting.Fit) -> list[str]:
    def shown(key: str) -> str:
        words = [
            f"{value:.3g}" if value < 1000 else f"{value:.0f}" for value in np.ravel(fit.sheet[key])
        ]
        for n, deviation in enumerate(np.ravel(fit.deviations.get(key, []))):
            words[n] += f" ± {deviation:.2g}" if deviation < 100 else f" ± {deviation:.0f}"
        return ", ".join(words)

    scores = dict(zip(style.AXES, fit.r2_held_out, strict=True))
    rows = {key: shown(key) for key in fit.sheet if key not in ("mass_kg", "rotors")}
    rows["spins"] = ", ".join(fit.airframe.spin)
    rows["r2_held_out"] = ", ".join(f"{axis} {score:.2f}" for axis, score in scores.items())
    lines = [f"Fitted to {fit.problem.flying.sum() * DT:.0f} s of flight:"]
    lines += [f"  {key:21}{value}" for key, value in rows.items()] + fit.assumptions
    if weak := [axis for axis, score in scores.items() if score < WEAK_R2]:
        lines.append(
            f"The commands explain little of the motion in {' and '.join(weak)}, as when the air "
            "turns a craft more than the sticks do. Sharper stick moves would give a surer fit."
        )
    return lines
