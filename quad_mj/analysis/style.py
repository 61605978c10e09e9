"""One look for every figure: column width, readable type, and a colour-blind-safe palette."""

import logging
import textwrap
import warnings
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from quad_mj.common import files

COLUMN, PAGE = 3.5, 7.2  # widths in inches
AXES = ("roll", "pitch", "yaw")
AGENT_COLOURS: dict[str, str] = files.read_yaml(files.ASSETS / "colours.yaml")
PALETTE = list(dict.fromkeys(AGENT_COLOURS.values()))
MARKERS = "os^Dv"
DASHES = ("-", "--", ":", "-.")
LEGEND_LINES = (90, 45, 20)  # the lengths, in characters, at which to try breaking labels
RC = matplotlib.rc_params_from_file(files.ASSETS / "figures.mplstyle", use_default_template=False)
RC["axes.prop_cycle"] = cycler(color=PALETTE)
styled: Any = partial(matplotlib.rc_context, RC)  # figures get this look within `styled()`
logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


def colours(labels: Iterable[str]) -> dict[str, str]:
    """An agent keeps its own colour; other labels take those that are left."""
    labels = list(labels)
    spare = [c for c in PALETTE if c not in map(AGENT_COLOURS.get, labels)] or ["black"]
    others = [label for label in labels if label not in AGENT_COLOURS]
    taken = {label: spare[index % len(spare)] for index, label in enumerate(others)}
    return {label: (AGENT_COLOURS | taken)[label] for label in labels}


def looks(labels: Iterable[str], **cycles: Sequence[str]) -> dict[str, dict[str, str]]:
    """A colour for each label, and the next of each cycle whenever a colour returns."""
    found: dict[str, dict[str, str]] = {}
    for label, colour in colours(labels).items():
        turn = sum(look["color"] == colour for look in found.values())
        found[label] = {"color": colour} | {k: each[turn % len(each)] for k, each in cycles.items()}
    return found


def grid(
    rows: int = 1, columns: int = 1, width: float = COLUMN, height: float = 1.5, **sharing: Any
) -> tuple[Figure, Any]:
    """A figure and its (rows, columns) axes, each `height` inches tall."""
    figure = Figure((width, 0.6 + rows * height), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **sharing)


def panels(count: int, columns: int, **options: Any) -> tuple[Figure, list[Any]]:
    """A page-wide grid with no axes to spare."""
    figure, axes = grid(-(-count // columns), columns, PAGE, **options)
    for unused in axes.flat[count:]:
        unused.remove()
    return figure, list(axes.flat[:count])


def legend(figure: Figure, axes: Any, columns: int = 4) -> None:
    """The labels of `axes` above the figure, in as many of these columns as fit. The figure grows
    by the height that they take."""
    handles = [line for line in axes.lines if not line.get_label().startswith("_child")]
    labels = [" " + line.get_label() for line in handles]  # matplotlib hides a leading _
    layouts = [(count, LEGEND_LINES[0]) for count in range(min(columns, len(labels)), 1, -1)]
    for count, line in layouts + [(1, line) for line in LEGEND_LINES]:
        wrapped = [textwrap.fill(label, line) for label in labels]
        drawn = figure.legend(
            handles, wrapped, loc="outside upper center", ncols=count, handletextpad=0.3
        )
        box = drawn.get_window_extent()
        if box.width < 0.96 * figure.bbox.width or line == LEGEND_LINES[-1]:
            break
        drawn.remove()
    figure.set_figheight(figure.get_figheight() + max(box.height / figure.dpi - 0.2, 0))


def caption(figure: Figure, text: str) -> None:
    """Small print under the figure, to say what was flown."""
    figure.supxlabel(text, fontsize=6, color="0.4", wrap=True, parse_math=False)


def log_scale(axis: Any) -> None:
    """Plain numbers on a log axis, since maths in text is off."""
    axis.axes.set(**{f"{axis.axis_name}scale": "log"})
    low, high = sorted(axis.get_view_interval())
    subs = (1,) if high > 300 * low else (1, 2, 5) if high > 4 * low else range(1, 10)
    axis.set_major_locator(matplotlib.ticker.LogLocator(subs=tuple(subs)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter(matplotlib.ticker.NullFormatter())


def save(figure: Figure, stem: Path, formats: Sequence[str] = ("png",)) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    for suffix in formats:
        with files.atomic(stem.with_name(f"{stem.name}.{suffix}")) as file:
            render(figure, file, suffix)


def render(figure: Figure, file: Any, suffix: str) -> None:
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
    with styled(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script the font lacks
        figure.savefig(file, format=suffix, metadata=undated.get(suffix))
