"""One table, for the terminal, CSV, Markdown and LaTeX. Text in a cell stays text in each."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import rich.box
import rich.table
from rich.text import Text

from quad_mj.common import files

_LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "\n": " ",
    "²": r"\textsuperscript{2}",
    "×": r"\texttimes{}",
    "–": "--",
}


def number(value: float | None, key: str = "") -> str:
    """Three significant digits. A metric with no value belongs to a flight that crashed."""
    if value is None:
        return "crash"
    if key == "hover_thrust_n":
        return f"{value:.2f}"
    if isinstance(value, int) or value == 0 or abs(value) >= 100:
        return f"{value:.0f}"
    return f"{value:#.3g}" if abs(value) >= 0.001 else f"{value:.5f}"


def numbers(metrics: Mapping[str, Any], keys: Iterable[str]) -> list[str]:
    return [number(metrics[key], key) if key in metrics else "" for key in keys]


def crashes_named(metrics: Mapping[str, Any]) -> dict[str, Any]:
    """Unrounded, for a CSV."""
    return {key: "crash" if value is None else value for key, value in metrics.items()}


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]

    @classmethod
    def of_metrics(
        cls, title: str, headings: Mapping[str, str], rows: Mapping[str, Mapping[str, Any]]
    ) -> "Table":
        cells = [[label, *numbers(row, headings)] for label, row in rows.items()]
        return cls(title, ["", *headings.values()], cells)

    @classmethod
    def of_records(cls, rows: Sequence[Mapping[str, Any]]) -> "Table":
        """With a column for every key, and no title."""
        header = list(dict.fromkeys(key for row in rows for key in row)) or ["conditions"]
        return cls("", header, [[row.get(key) for key in header] for row in rows])

    def with_column(self, heading: str, cells: Mapping[str, str]) -> "Table":
        """Its cells go by the rows' labels. With no text in any, there is no such column."""
        rows = [[*row, cells.get(row[0], "")] for row in self.rows]
        return Table(self.title, [*self.header, heading], rows) if any(cells.values()) else self

    def __rich__(self) -> rich.table.Table:
        table = rich.table.Table(title=Text(self.title), title_justify="left", box=rich.box.SIMPLE)
        for index, heading in enumerate(self.header):
            table.add_column(Text(heading), justify="right" if index else "left", overflow="fold")
        for row in self.rows:
            table.add_row(*(Text(str(cell)) for cell in row))
        return table

    def csv(self) -> str:
        csv.writer(text := io.StringIO(), lineterminator="\n").writerows(self._lines(_defused))
        return text.getvalue()

    def markdown(self) -> str:
        head, *body = (f"| {' | '.join(cells)} |\n" for cells in self._lines(_markdown))
        return head + "|---" + "|--:" * (len(self.header) - 1) + "|\n" + "".join(body)

    def latex(self) -> str:
        """A `tabular`; it needs the booktabs package."""
        head, *body = (" & ".join(cells) + r" \\" for cells in self._lines(_latex))
        opening = rf"\begin{{tabular}}{{l{'r' * len(self.header[1:])}}}"
        ruled = [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
        return "\n".join([f"% {_latex(self.title)}", opening, *ruled, r"\end{tabular}", ""])

    def save(self, stem: Path, titled: bool = False) -> None:
        """`titled` is for files that have no other place to say what was flown."""
        titles = {row[0]: self.title for row in self.rows if titled}
        caption = f"\n{_markdown(self.title)}\n" * titled
        files.write_text(Path(f"{stem}.csv"), self.with_column("conditions", titles).csv())
        files.write_text(Path(f"{stem}.md"), self.markdown() + caption)
        files.write_text(Path(f"{stem}.tex"), self.latex())

    def _lines(self, escaped: Callable[[Any], Any]) -> list[list[Any]]:
        return [[escaped(cell) for cell in row] for row in (self.header, *self.rows)]


def _markdown(cell: Any) -> str:
    return re.sub(r"([\\|<*`&$]|\b_|_\b)", r"\\\1", str(cell))


def _latex(cell: Any) -> str:
    return "".join(_LATEX.get(char, char) for char in unicodedata.normalize("NFC", str(cell)))


def _defused(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and re.match(r"\s*[=+@-]|[\t\r]", cell)
    return f"'{cell}" if is_formula and not re.fullmatch(r"-[\d.]+", cell) else cell
