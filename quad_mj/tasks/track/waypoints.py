"""A trajectory from a CSV of times and positions, at any spacing."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path
from unicodedata import normalize

import numpy as np
from scipy import sparse
from scipy.interpolate import CubicHermiteSpline, CubicSpline
from scipy.ndimage import convolve1d, median_filter
from scipy.signal import find_peaks
from scipy.sparse.linalg import spsolve

from quad_mj.common import QuadError, files
from quad_mj.logs.formats import csv_table
from quad_mj.logs.formats.signals import TIME_UNITS, Names, Table, forward_steps
from quad_mj.tasks.track.paths import SPACING_S

_MAYBE_YAW = r"yaw|heading|hdg|azimuth|bearing|ψ|(?<![a-z(\[])psi|(?<![a-z])r(?:ot(?:ation)?)?_?z"
_NO_ANGLE = r"rate|vel|speed|acc|dot|err|std|var|torque|dps|(?:/|_per_|deg_|rad_)s"
NAMES: Names = {
    "time": {"time": "time|t|timestamp"},
    "position": {axis: f"(?:(?:pos|position|p|ref)_?)?{axis}(?:_[cm]?m)?" for axis in "xyz"},
    "yaw": {"yaw": f"(?!.*(?:{_NO_ANGLE})).*(?:{_MAYBE_YAW}).*"},  # `_yaw` reads its words
}
METRES = dict.fromkeys(("", "m", "metres", "meters"), 1.0)
UNITS = {"time": {"": 1.0} | TIME_UNITS, "position": METRES | {"cm": 0.01, "mm": 0.001}}
YAW_HEADING = re.compile(
    r"(?:ref|reference|des|desired|target|cmd|sp|setpoint|euler|att|attitude)?"
    r"(?:angle)?(?:yaw|psi|ψ|heading|hdg)(?:angle)?(?:ref|d|des|desired|target|cmd|sp|setpoint)?"
    r"(?:in)?(?:(?P<degrees>deg|degs|degrees?|°)|(?P<radians>rad|rads|radians?))?"
)
SHORTEST_S, FASTEST_M_S, FARTHEST_M = 0.1, 100.0, 1e4
SPARSE_S = 0.2  # waypoints this far apart say nothing of the speed at the ends, so it is 0
CUT_OFF_HZ = 2.5  # no quadrotor follows a quicker wiggle
CORNER_M, CORNERS_APART_S = 0.008, 0.4
ROUNDING_DEG = 1.0
JUMP = 0.05  # in m or rad


def read(file: Path, longest_s: float) -> np.ndarray:
    """(k, 5): time from 0, x, y, z and yaw, in SI units, and no denser than paths are sampled."""
    with files.reading(file, csv.Error), files.about(file):
        table = csv_table.read(file, NAMES, ("time", "position"))
        time = _in_si(table, "time")[:, 0]
        yaw = _yaw(table, time) if table.has("yaw") else 0 * time
        rows = np.column_stack([time, _in_si(table, "position"), yaw])
        rows[:, 0] -= rows[:1, 0]
        _check(rows, table.numbers.index, longest_s)
    grid = _grid(rows)
    return rows if len(rows) <= len(grid) else np.column_stack([grid, np.add(*_on_grid(rows))])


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

    Dense samples keep their corners and jumps. After the last sample the curve stands still.
    """

    def __init__(self, rows: np.ndarray) -> None:
        self.seconds, self.times = float(rows[-1, 0]), _grid(rows)
        rough, jumps = _on_grid(rows)
        self.points = jumps + np.hstack([_cleaned(rough[:, :3]), _cleaned(rough[:, 3:])])
        moved = self(rows[:, 0])[:, :3] - rows[:, 1:4]
        self.deviation_m = float(np.linalg.norm(moved, axis=1).max())

    def __call__(self, t: np.ndarray) -> np.ndarray:
        return np.stack([np.interp(t, self.times, column) for column in self.points.T], axis=-1)


def _cleaned(rough: np.ndarray) -> np.ndarray:
    """A corner is where smoothing alone would miss by far more than the noise."""
    miss = np.linalg.norm(rough - _smoothed(rough, np.array([], int)), axis=1)
    height, apart = max(CORNER_M, 6 * np.median(miss)), CORNERS_APART_S / SPACING_S
    return _smoothed(rough, find_peaks(miss, height, distance=apart)[0])


def _smoothed(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Whittaker's smoother: least squares with a penalty on jerk, which is lifted at corners."""
    count = len(points)
    jerk = sparse.diags_array([-1.0, 3, -3, 1], offsets=range(4), shape=(count - 3, count))
    is_smooth = ~np.isin(np.arange(count - 3), [*(corners - 1), *(corners - 2)])
    weight = sparse.diags_array(is_smooth * (2 * np.pi * CUT_OFF_HZ * SPACING_S) ** -6)
    system = sparse.eye_array(count) + jerk.T @ weight @ jerk
    return points[0] + spsolve(system.tocsc(), points - points[0]).reshape(points.shape)


def _grid(rows: np.ndarray) -> np.ndarray:
    return SPACING_S * np.arange(np.ceil(rows[-1, 0] / SPACING_S - 1e-6) + 1)


def _on_grid(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The path without its jumps, and the jumps. One stands out between two close rows."""
    time, points, grid = rows[:, 0], rows[:, 1:], _grid(rows)
    gaps, steps = np.diff(time)[:, None], np.diff(points, axis=0)
    excess = (gaps < SPARSE_S) * (steps - gaps * median_filter(steps / gaps, (3, 1), mode="mirror"))
    noise = np.quantile(np.abs(excess), 0.5, axis=0, method="lower")
    stands_out = np.abs(excess) > np.maximum(JUMP, 20 * noise)
    is_alone = convolve1d(stands_out.astype(int), [1, 1, 1], axis=0, mode="constant") == 1
    jumps = np.vstack([np.zeros(4), np.cumsum(excess * (stands_out & is_alone), axis=0)])
    return _spline(time, points - jumps)(grid), jumps[np.searchsorted(time[1:], grid + 1e-9)]


def _spline(time: np.ndarray, points: np.ndarray) -> CubicHermiteSpline:
    """A cubic spline whose slopes are limited as by Hyman (1983), so that it passes no row's value.

    Evenly spaced rows that keep bending one way sample a curve, which may peak between them.
    """
    gaps = np.diff(time)[:, None]
    ends = [(1, np.zeros(4)) if gap >= SPARSE_S else "not-a-knot" for gap in gaps[[0, -1], 0]]
    slopes = CubicSpline(time, points, bc_type=ends)(time, 1)
    chords = np.diff(points, axis=0) / gaps
    before, after = chords[:-1], chords[1:]
    most = 3 * np.minimum(abs(before), abs(after)) * np.sign(before) * (before * after > 0)
    limited = slopes[1:-1].clip(np.minimum(most, 0), np.maximum(most, 0))

    bends = np.diff(chords, axis=0, prepend=0, append=0)
    is_curve = (bends[:-2] * bends[1:-1] > 0) & (bends[2:] * bends[1:-1] > 0)
    is_curve &= np.abs(np.log2(gaps[1:] / gaps[:-1])) < 1
    moves = np.asarray(chords.any(axis=1, keepdims=True))
    is_curve &= moves[:-1] & moves[1:]  # a wait is no curve
    slopes[1:-1] = np.where(is_curve, slopes[1:-1], limited)
    return CubicHermiteSpline(time, points, slopes)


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


def _yaw(table: Table, time: np.ndarray) -> np.ndarray:
    """In rad, with whole turns counted."""
    yaw, heading = table.values("yaw")[:, 0], table.columns["yaw"].heading
    letters = re.sub(r"[^\w°]|_", "", normalize("NFKC", heading.replace("º", "°")).casefold())
    if not (found := YAW_HEADING.fullmatch(letters)):
        raise QuadError(
            f"column '{heading}' may be the yaw: if so, name it yaw (deg) or yaw (rad), counted "
            "counter-clockwise from x, and if not, remove it"
        )
    if not any(found.groups()) and np.abs(yaw).max(initial=0) > 2 * np.pi + 0.02:
        raise QuadError(f"the unit of column '{heading}' is unclear: write yaw (deg) or yaw (rad)")
    degrees = yaw if found["degrees"] else np.degrees(yaw)
    return np.radians(_unwrapped(degrees, np.diff(time), table.numbers.index))


def _unwrapped(degrees: np.ndarray, gaps: np.ndarray, lines: Sequence[int]) -> np.ndarray:
    """A turn is as written, unless the angle wraps: between close rows, or in a turn under way."""
    steps = np.diff(degrees)
    short = np.diff(np.unwrap(degrees, period=360))
    is_long = np.abs(steps) > 180 + ROUNDING_DEG
    around = np.pad(steps * ~is_long, 1)
    goes_on = (around[:-2] * short > 0) | (around[2:] * short > 0)
    may_wrap = (np.abs(steps) < 360 - ROUNDING_DEG) & (np.abs(degrees).max(initial=0) < 361)
    wraps = is_long & ((gaps < SPARSE_S) | (may_wrap & goes_on))
    if (unclear := may_wrap & ~wraps & (np.abs(steps) > 271) & (degrees[:-1] != 0)).any():
        k = int(unclear.argmax())
        raise QuadError(
            f"line {lines[k + 1]}: the yaw may turn by {short[k]:.0f}° or by {steps[k]:.0f}°: "
            f"write {degrees[k] + short[k]:.0f}° for the short way, or add a row on the long way"
        )
    return degrees + np.append(0, np.cumsum(wraps * (short - steps)))


def _check(rows: np.ndarray, lines: Sequence[int], longest_s: float) -> None:
    if len(rows) < 2 or not np.isfinite(rows).all():
        raise QuadError("a trajectory needs at least two rows of numbers")
    steps, seconds = forward_steps(rows[:, 0], lines), rows[-1, 0]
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
