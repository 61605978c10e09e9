"""Looks that tell many series apart, and legends that fit however long their labels are."""

import textwrap
from collections.abc import Iterable, Sequence
from typing import Any

from matplotlib.figure import Figure

from quad_mj.analysis import style

LONGEST_LINE = 90  # characters
MOST_COLUMNS = 6
MARKERS = "os^Dv"
DASHES = ("-", "--", ":", "-.")


def looks(labels: Iterable[str], **cycles: Sequence[str]) -> dict[str, dict[str, str]]:
    """A colour for each label, and the next of each cycle whenever a colour returns."""
    found: dict[str, dict[str, str]] = {}
    for label, colour in style.colours(labels).items():
        turn = sum(look["color"] == colour for look in found.values())
        found[label] = {"color": colour} | {k: each[turn % len(each)] for k, each in cycles.items()}
    return found


def fitted(figure: Figure) -> Figure:
    """Lay the legend out in as many columns as fit, and add the height that it takes."""
    with style.styled():
        for old in list(figure.legends):
            labels = [text.get_text() for text in old.get_texts()]
            old.remove()
            legend = _widest_that_fits(figure, old.legend_handles, labels)
            inches = legend.get_window_extent().height / figure.dpi
            figure.set_figheight(figure.get_figheight() + max(inches - 0.2, 0))
    return figure


def _widest_that_fits(figure: Figure, handles: Any, labels: list[str]) -> Any:
    layouts = [(columns, LONGEST_LINE) for columns in range(min(len(labels), MOST_COLUMNS), 0, -1)]
    layouts += [(1, LONGEST_LINE // 2), (1, LONGEST_LINE // 4)]
    for columns, line in layouts:
        wrapped = [textwrap.fill(label, line) for label in labels]
        legend = figure.legend(
            handles, wrapped, loc="outside upper center", ncols=columns, handletextpad=0.3
        )
        if legend.get_window_extent().width < 0.96 * figure.bbox.width or line == layouts[-1][1]:
            return legend
        legend.remove()
