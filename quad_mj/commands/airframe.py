"""`quad-mj airframe`."""

from pathlib import Path

import numpy as np

from quad_mj import files, folders
from quad_mj.sim import mjcf
from quad_mj.sim.sheet import to_mjcf


def run(sheet: Path, out: Path | None, force: bool) -> None:
    text = to_mjcf(sheet)
    airframe = mjcf.describe(text)
    if out:
        folders.make_way([out], force)
        files.write_text(out, text)

    def per_axis(values: np.ndarray, unit: str) -> str:
        roll, pitch, yaw = values
        return f"roll {roll:.4g}, pitch {pitch:.4g}, yaw {yaw:.4g} {unit}"

    print(f"mass              {airframe.mass:.4g} kg")
    print(f"inertia           {per_axis(np.diag(airframe.inertia), 'kg m²')}")
    print(f"hover throttle    {airframe.hover_throttle:.3f}")
    print(f"thrust to weight  {airframe.thrust_to_weight:.2f}")
    print(f"authority         {per_axis(airframe.authority, 'rad/s²')}")
    print(f"motor lag         {1000 * airframe.motor_lag:.4g} ms")
    if out:
        print(f"Train on it: quad-mj train airframe.mjcf={out}")
