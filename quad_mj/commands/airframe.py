"""`quad-mj airframe`."""

from pathlib import Path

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
    _print_figures(mjcf.describe(text))
    terminal.print_verdict(text)
    if estimated:
        print(f"Estimated, as typical of such a craft, since {sheet} does not give them:")
    for key, value in estimated.items():
        print(f"  {key}: {_as_yaml(value)}")
    if out:
        print(f"Train on it: quad-mj train airframe.mjcf={out}")


def _print_figures(craft: Airframe) -> None:
    per_axis = "roll {:.4g}, pitch {:.4g}, yaw {:.4g}".format
    sagged = f", or {craft.most_load:.2f} as the battery sags" * (craft.top_speed < 1)
    down = f" up, {1000 * craft.lag_down.mean():.4g} ms down" * any(craft.lag_ratio != 1)
    print(f"mass              {craft.mass:.4g} kg")
    print(f"inertia           {per_axis(*craft.inertia.diagonal())} kg m²")
    print(f"hover throttle    {craft.hover_throttle:.3f}")
    print(f"thrust to weight  {craft.thrust_to_weight:.2f}{sagged}")
    print(f"authority         {per_axis(*craft.peak_authority)} rad/s²")
    print(f"motor lag         {1000 * craft.lag.mean():.4g} ms{down}")


def _as_yaml(value: float | list[float]) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_as_yaml, value))}]"
    return f"{float(f'{value:.3g}'):g}"
