"""The report on many runs: CSV, LaTeX, PDF figures and one self-contained HTML page."""

import base64
import io
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from quad_mj.analysis import style
from quad_mj.analysis.statistics import Estimate
from quad_mj.analysis.tables import Table, crashes_named
from quad_mj.common import files, templates
from quad_mj.reports.comparison import Comparison
from quad_mj.reports.comparison_figures import Drawing, of_comparison, of_factors
from quad_mj.reports.groups import Group, collected, is_count, swept_keys
from quad_mj.runs.run import Run

FIGURES = "report_figures"
Row = dict[str, Any]


def may_write(folder: Path) -> bool:
    """Whether any report there is ours. Ours begin with `report_runs.csv`."""
    names = ("report.csv", "report.tex", "report.html", "report_pairs.csv", FIGURES)
    return (folder / "report_runs.csv").exists() or not any((folder / n).exists() for n in names)


def write(folder: Path, comparisons: list[Comparison], problems: Mapping[Run, str]) -> None:
    keys = swept_keys([group for comparison in comparisons for group in comparison.groups])
    for name, rows_of in (("report_runs", _runs), ("report", _summary), ("report_pairs", _pairs)):
        rows = [{"conditions": c.title} | row for c in comparisons for row in rows_of(c, keys)]
        files.write_text(folder / f"{name}.csv", Table.of_records(rows).csv())
    tables = [c.table() for c in comparisons] + [c.improvement() for c in comparisons if c.pairs]
    files.write_text(folder / "report.tex", "\n".join(table.latex() for table in tables))

    if (page := folder / "report.html").exists():  # a figure that it does not name is the user's
        for last in re.findall(rf"{FIGURES}/\w+\.pdf".encode(), page.read_bytes()):
            (folder / last.decode()).unlink(missing_ok=True)
    sections = [
        {"title": title, "comparison": comparison, "figures": [*_saved(drawings, folder, number)]}
        for number, (title, comparison, drawings) in enumerate(_sections(comparisons), 1)
    ]
    files.write_text(page, templates.render("report.html", sections=sections, problems=problems))


def _sections(comparisons: list[Comparison]) -> Iterator[tuple[str, Any, Iterator[Drawing]]]:
    """One for each comparison, and for each benchmark that was flown under several conditions."""
    yield from ((each.title, each, of_comparison(each)) for each in comparisons)
    flown = (each for each in comparisons if each.finished)
    for benchmark, alike in collected(flown, lambda each: each.benchmark).items():
        if len(alike) > 1:
            groups = [group for comparison in alike for group in comparison.finished]
            drawings = of_factors(groups, alike[0].headings, {})
            yield f"{benchmark} across all these conditions", None, drawings


def _saved(drawings: Iterable[Drawing], folder: Path, section: int) -> Iterator[Row]:
    """Write each as a PDF, and give what the page shows of it."""
    for name, caption, figure in drawings:
        stem = f"{FIGURES}/{section}_{re.sub(r'[^A-Za-z0-9]+', '_', name)[:100]}"
        style.save(figure, folder / stem, ["pdf"])
        figure.set_layout_engine("none")  # it is laid out, which takes half the time
        style.render(figure, image := io.BytesIO(), "png")
        png = base64.b64encode(image.getvalue()).decode()
        yield {"caption": caption, "file": f"{stem}.pdf", "png": png}


def _runs(comparison: Comparison, keys: list[str]) -> Iterator[Row]:
    """One row for each run."""
    kept = ("status", "error", "env_steps", "train_seconds")
    for group in comparison.groups:
        for entry in group.entries:
            head = {"group": group.label, "folder": str(entry.run.path), "seed": entry.seed}
            result = {key: entry.result.get(key) for key in kept}
            yield head | _settings(group, keys) | result | crashes_named(entry.metrics)


def _summary(comparison: Comparison, keys: list[str]) -> Iterator[Row]:
    """One row for each group and metric. A count has a total in place of an IQM."""
    for group in comparison.groups:
        head = {"group": group.label, "seeds": len(group.finished), "failed": group.failed}
        for metric in group.metrics or [""]:
            found, counts = group.estimate(metric), is_count(metric)
            iqm, low, high = Estimate() if counts else found
            row = head | {"metric": metric, "iqm": iqm, "low": low, "high": high}
            row["crashed"] = group.values(metric).count(None)
            yield row | {"total": found.value if counts else None} | _settings(group, keys)


def _pairs(comparison: Comparison, keys: list[str]) -> Iterator[Row]:
    """One row for each pair of groups and metric."""
    for first, second, found in comparison.pairs:
        settings = _settings(first, keys, "first.") | _settings(second, keys, "second.")
        for metric, (value, low, high) in found.items():
            pair = {"first": first.label, "second": second.label, "metric": metric}
            yield pair | {"p_first_lower": value, "low": low, "high": high} | settings


def _settings(group: Group, keys: list[str], prefix: str = "") -> Row:
    return {prefix + key: group.settings.get(key) for key in keys}
