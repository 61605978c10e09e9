"""A trajectory from a CSV of times and positions, at any spacing."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.interpolate import CubicSpline
from scipy.signal import find_peaks
from scipy.sparse.linalg import spsolve

from quad_mj import files
from quad_mj.errors import QuadError
from quad_mj.logs.formats import csv_table
from quad_mj.logs.signals import TIME_UNITS, Names, Table
from quad_mj.tasks.track.paths import SPACING_S

NAMES: Names = {
    "time": {"time": "time|t|timestamp"},
    "position": {axis: f"(?:(?:pos|position|p|ref)_?)?{axis}(?:_[cm]?m)?" for axis in "xyz"},
    "yaw": {"yaw": "(?:ref_)?(?:yaw|psi|heading)(?:_rad|_deg)?"},
}
UNITS = {
    "time": {"": 1.0, **TIME_UNITS},
    "position": {"": 1.0, "m": 1.0, "cm": 0.01, "mm": 0.001},
    "yaw": {"": 1.0, "rad": 1.0, "deg": np.pi / 180, "°": np.pi / 180},
}
SHORTEST_S, FASTEST_M_S, FARTHEST_M = 0.1, 100.0, 1e4
SPARSE_S = 0.2  # waypoints this far apart say nothing of the speed at the ends, so it is 0
CUT_OFF_HZ = 2.5  # no quadrotor follows a quicker wiggle
CORNER_M, CORNERS_APART_S = 0.008, 0.4


def read(file: Path, longest_s: float) -> np.ndarray:
    """(k, 5): time from 0, x, y, z and yaw, in SI units, and no denser than paths are sampled."""
    with files.reading(file, csv.Error):
        try:
            table = csv_table.read(file, NAMES, ("time", "position"))
            yaw = _yaw(table) if table.has("yaw") else np.zeros(len(table.numbers))
            rows = np.column_stack([_in_si(table, "time"), _in_si(table, "position"), yaw])
            rows[:, 0] -= rows[:1, 0]
            _check(rows, table.numbers.index, longest_s)
        except QuadError as error:
            raise QuadError(f"{file}: {error}") from error
    grid = _grid(rows)
    return rows if len(rows) <= len(grid) else np.column_stack([grid, _spline(rows)(grid)])


def as_text(rows: np.ndarray) -> str:
    """To the micrometre. A line for each sample would make a config slow to read."""
    return "; ".join(" ".join(f"{x:.12g}" for x in row) for row in (rows.round(6) + 0).tolist())


def from_text(text: str, longest_s: float) -> np.ndarray:
    try:
        rows = np.loadtxt(io.StringIO(text.replace(";", "\n")), ndmin=2).reshape(-1, 5)
    except ValueError as error:
        raise QuadError("trajectory.samples must be rows of time, x, y, z and yaw") from error
    _check(rows, range(1, len(rows) + 1), longest_s)
    return rows


class Curve:
    """A spline through the samples, smoothed just enough to remove their rounding and noise.

    Dense samples that turn a corner keep it. After the last sample the curve stands still.
    """

    def __init__(self, rows: np.ndarray) -> None:
        self.seconds, self.times = float(rows[-1, 0]), _grid(rows)
        rough = _spline(rows)(self.times)
        miss = np.linalg.norm((rough - _smoothed(rough, np.array([], int)))[:, :3], axis=1)
        height, apart = max(CORNER_M, 6 * np.median(miss)), CORNERS_APART_S / SPACING_S
        self.points = _smoothed(rough, find_peaks(miss, height, distance=apart)[0])
        moved = self(rows[:, 0])[:, :3] - rows[:, 1:4]
        self.deviation_m = float(np.linalg.norm(moved, axis=1).max())

    def __call__(self, t: np.ndarray) -> np.ndarray:
        return np.stack([np.interp(t, self.times, column) for column in self.points.T], axis=-1)


def _smoothed(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Whittaker's smoother: least squares with a penalty on jerk, which is lifted at corners."""
    count = len(points)
    jerk = sparse.diags_array([-1.0, 3, -3, 1], offsets=range(4), shape=(count - 3, count))
    is_smooth = ~np.isin(np.arange(count - 3), [*(corners - 1), *(corners - 2)])
    weight = sparse.diags_array(is_smooth * (2 * np.pi * CUT_OFF_HZ * SPACING_S) ** -6)
    system = sparse.eye_array(count) + jerk.T @ weight @ jerk
    return points[0] + spsolve(system.tocsc(), points - points[0])


def _grid(rows: np.ndarray) -> np.ndarray:
    return SPACING_S * np.arange(np.ceil(rows[-1, 0] / SPACING_S - 1e-6) + 1)


def _spline(rows: np.ndarray) -> CubicSpline:
    first, last = np.diff(rows[:, 0])[[0, -1]]
    at_rest = 1, np.zeros(4)
    ends = [at_rest if gap >= SPARSE_S else "not-a-knot" for gap in (first, last)]
    return CubicSpline(rows[:, 0], rows[:, 1:], bc_type=ends)


def _in_si(table: Table, signal: str) -> np.ndarray:
    values, units = table.values(signal), UNITS[signal]
    for name, column in zip(NAMES[signal], values.T, strict=True):
        heading = table.columns[name].heading
        suffix = heading.casefold().replace(" ", "_").replace("-", "_").rpartition("_")[2]
        if (unit := table.unit(name) or (suffix if suffix in units else "")) not in units:
            known = ", ".join(filter(None, units))
            raise QuadError(f"the unit of column '{heading}' must be one of {known}")
        column *= units[unit]
    return values


def _yaw(table: Table) -> np.ndarray:
    yaw, heading = _in_si(table, "yaw")[:, 0], table.columns["yaw"].heading
    is_named = table.unit("yaw") or heading.casefold().endswith(("rad", "deg"))
    if not is_named and np.abs(yaw).max(initial=0) > 2 * np.pi + 1e-3:
        raise QuadError(f"the unit of column '{heading}' is unclear: write yaw (deg) or yaw (rad)")
    return np.unwrap(yaw)


def _check(rows: np.ndarray, lines: Sequence[int], longest_s: float) -> None:
    if len(rows) < 2 or not np.isfinite(rows).all():
        raise QuadError("a trajectory needs at least two rows of numbers")
    steps, seconds = np.diff(rows[:, 0]), rows[-1, 0]
    if (stuck := steps <= 0).any():
        what = "runs backwards" if steps[stuck.argmax()] else "stands still"
        raise QuadError(f"time {what} at line {lines[int(stuck.argmax()) + 1]}")
    if not SHORTEST_S <= seconds <= longest_s:
        raise QuadError(
            f"it lasts {seconds:.4g} s, and the limits are {SHORTEST_S} and {longest_s:.0f} s: "
            "if time is not in seconds, write its unit, as in time (ms)"
        )
    speed = np.linalg.norm(np.diff(rows[:, 1:4], axis=0), axis=1) / np.maximum(steps, SPACING_S)
    if speed.max() > FASTEST_M_S:
        raise QuadError(
            f"it moves at {speed.max():.3g} m/s before line {lines[int(speed.argmax()) + 1]}: "
            "if positions are not in metres, write their unit, as in x (mm)"
        )
    if np.abs(rows[:, 1:4]).max() > FARTHEST_M:
        raise QuadError(f"it lies over {FARTHEST_M:.0f} m from the origin: use local coordinates")
