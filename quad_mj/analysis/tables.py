"""One table, for the terminal, CSV, Markdown and LaTeX. Text in a cell stays text in each."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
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

    def with_column(self, heading: str, cells: Mapping[str, str]) -> "Table":
        """Its cells go by the rows' labels. With no text in any, there is no such column."""
        rows = [[*row, cells.get(row[0], "")] for row in self.rows]
        return Table(self.title, [*self.header, heading], rows) if any(cells.values()) else self

    def transposed(self) -> "Table":
        header, *rows = zip(self.header, *self.rows, strict=True)
        return Table(self.title, header, rows)

    def __rich__(self) -> rich.table.Table:
        table = rich.table.Table(title=Text(self.title), title_justify="left", box=rich.box.SIMPLE)
        for index, heading in enumerate(self.header):
            table.add_column(Text(heading), justify="right" if index else "left", overflow="fold")
        for row in self.rows:
            table.add_row(*(Text(str(cell)) for cell in row))
        return table

    def csv(self) -> str:
        text = io.StringIO()
        rows = ([_defused(cell) for cell in row] for row in (self.header, *self.rows))
        csv.writer(text, lineterminator="\n").writerows(rows)
        return text.getvalue()

    def markdown(self) -> str:
        def line(cells: Sequence[Any]) -> str:
            return f"| {' | '.join(_markdown(str(cell)) for cell in cells)} |\n"

        rule = "|---" + "|--:" * (len(self.header) - 1) + "|\n"
        return line(self.header) + rule + "".join(map(line, self.rows))

    def latex(self) -> str:
        """A `tabular`; it needs the booktabs package."""

        def line(cells: Sequence[Any]) -> str:
            return " & ".join(_latex(str(cell)) for cell in cells) + " \\\\\n"

        columns = "l" + "r" * (len(self.header) - 1)
        body = line(self.header) + "\\midrule\n" + "".join(map(line, self.rows))
        opening = f"% {_latex(self.title)}\n\\begin{{tabular}}{{{columns}}}\n\\toprule\n"
        return f"{opening}{body}\\bottomrule\n\\end{{tabular}}\n"

    def with_title_column(self) -> "Table":
        """For a file that has no other place to say what was flown."""
        rows = [[*row, self.title] for row in self.rows]
        return Table(self.title, [*self.header, "conditions"], rows)

    def save(self, stem: Path, titled: bool = False) -> None:
        caption = f"\n{_markdown(self.title)}\n" * titled
        for suffix, text in (
            (".csv", (self.with_title_column() if titled else self).csv()),
            (".md", self.markdown() + caption),
            (".tex", self.latex()),
        ):
            files.write_text(stem.with_name(stem.name + suffix), text)


def _markdown(text: str) -> str:
    return re.sub(r"([\\|<*`&$]|\b_|_\b)", r"\\\1", text)


def _latex(text: str) -> str:
    return "".join(_LATEX.get(char, char) for char in unicodedata.normalize("NFC", text))


def _defused(cell: Any) -> Any:
    """A spreadsheet would run text that starts like a formula."""
    is_formula = isinstance(cell, str) and re.match(r"\s*[=+@-]|[\t\r]", cell)
    return f"'{cell}" if is_formula and not re.fullmatch(r"-[\d.]+", cell) else cell
