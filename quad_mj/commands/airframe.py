"""`quad-mj airframe`."""

from pathlib import Path

import numpy as np

from quad_mj.commands import terminal
from quad_mj.common import files
from quad_mj.sim import Airframe
from quad_mj.sim.airframe import from_stock, mjcf
from quad_mj.sim.airframe import sheet as sheets


def run(sheet: Path, out: Path | None, force: bool) -> None:
    is_mjcf = sheet.suffix.lower() in (".xml", ".mjcf")
    text, estimated = from_stock.convert(sheet) if is_mjcf else sheets.convert(sheet)
    if out:
        files.make_way([out], force)
        files.write_text(out, text)
    for name, figure in _figures(mjcf.describe(text)).items():
        print(f"{name:<18}{figure}")
    terminal.print_verdict(text)
    if estimated:
        print(f"Estimated, as typical of such a craft, since {sheet} does not give them:")
    for key, value in estimated.items():
        print(f"  {key}: {_as_yaml(value)}")
    if out:
        print(f"Train on it: quad-mj train airframe.mjcf={out}")


def _figures(airframe: Airframe) -> dict[str, str]:
    sagged = f", or {airframe.thrust_to_weight * airframe.top_speed**2:.2f} as the battery sags"
    down = f" up, {1000 * airframe.lag_down.mean():.4g} ms down"
    return {
        "mass": f"{airframe.mass:.4g} kg",
        "inertia": _per_axis(np.diag(airframe.inertia), "kg m²"),
        "hover throttle": f"{airframe.hover_throttle:.3f}",
        "thrust to weight": f"{airframe.thrust_to_weight:.2f}" + sagged * (airframe.top_speed < 1),
        "authority": _per_axis(airframe.peak_authority, "rad/s²"),
        "motor lag": f"{1000 * airframe.lag.mean():.4g} ms" + down * any(airframe.lag_ratio != 1),
    }


def _per_axis(values: np.ndarray, unit: str) -> str:
    roll, pitch, yaw = values
    return f"roll {roll:.4g}, pitch {pitch:.4g}, yaw {yaw:.4g} {unit}"


def _as_yaml(value: float | list[float]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    return f"{float(f'{value:.3g}'):g}"
