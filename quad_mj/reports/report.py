"""The report on many runs: CSV, LaTeX, PDF figures and one self-contained HTML page."""

import base64
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from quad_mj.analysis import style
from quad_mj.analysis.tables import Table
from quad_mj.common import files, templates
from quad_mj.reports import comparison_figures
from quad_mj.reports.comparison import Comparison
from quad_mj.reports.comparison_figures import Drawing
from quad_mj.reports.groups import Group, is_count, swept_keys
from quad_mj.runs.run import Run
from quad_mj.runs.settings import described

FIGURES = "report_figures"
Row = dict[str, Any]


def may_write(folder: Path) -> bool:
    """Whether any report there is ours. Ours begin with `report_runs.csv`."""
    names = ("report.csv", "report.tex", "report.html", "report_pairs.csv", FIGURES)
    return (folder / "report_runs.csv").exists() or not any((folder / n).exists() for n in names)


def write(folder: Path, comparisons: list[Comparison], problems: Mapping[Run, str]) -> None:
    for name, table in _csv_tables(comparisons).items():
        files.write_text(folder / name, table.csv())
    tables = [c.table() for c in comparisons] + [c.improvement() for c in comparisons if c.pairs]
    files.write_text(folder / "report.tex", "\n".join(table.latex() for table in tables))

    _remove_last_figures(folder)
    drawn = [(c.title, c, _drawings(c)) for c in comparisons]
    sections = [
        {"title": title, "comparison": comparison, "figures": _saved(drawings, folder, number)}
        for number, (title, comparison, drawings) in enumerate([*drawn, *_across(comparisons)], 1)
    ]
    page = templates.render("report.html", sections=sections, problems=problems)
    files.write_text(folder / "report.html", page)


def _drawings(comparison: Comparison) -> Iterator[Drawing]:
    """A PDF stands alone, so it says what was flown if that is not a stock craft and world."""
    config = comparison.groups[0].entries[0].run.config
    for drawing in comparison_figures.of_comparison(comparison):
        if described(config) != config["airframe"]["name"]:
            style.caption(drawing.figure, comparison.title)
        yield drawing


def _across(comparisons: list[Comparison]) -> Iterator[tuple[str, None, Iterator[Drawing]]]:
    """A section for each benchmark that was flown under several conditions."""
    by_benchmark = defaultdict(list)
    for comparison in comparisons:
        if comparison.finished:
            by_benchmark[comparison.benchmark].append(comparison)
    for benchmark, alike in by_benchmark.items():
        if len(alike) > 1:
            groups = [group for comparison in alike for group in comparison.finished]
            drawings = comparison_figures.of_factors(groups, alike[0].headings, {})
            yield f"{benchmark} across all these conditions", None, drawings


def _saved(drawings: Iterable[Drawing], folder: Path, section: int) -> list[dict[str, Any]]:
    """Write each as a PDF, and return what the page shows of it."""
    shown = []
    for name, caption, figure in drawings:
        stem = f"{FIGURES}/{section}_{re.sub(r'[^A-Za-z0-9]+', '_', name)[:100]}"
        style.save(figure, folder / stem, ["pdf"])
        figure.set_layout_engine("none")  # it is laid out, which takes half the time
        style.render(figure, image := io.BytesIO(), "png")
        png = base64.b64encode(image.getvalue()).decode()
        shown.append({"caption": caption, "file": f"{stem}.pdf", "png": png})
    return shown


def _remove_last_figures(folder: Path) -> None:
    """Those that the last page names. Any other file is the user's."""
    if (page := folder / "report.html").exists():
        for name in re.findall(rf"{FIGURES}/\w+\.pdf".encode(), page.read_bytes()):
            (folder / name.decode()).unlink(missing_ok=True)


def _csv_tables(comparisons: Sequence[Comparison]) -> dict[str, Table]:
    """Long tables, with a column for each swept key, by file name."""
    keys = swept_keys([group for comparison in comparisons for group in comparison.groups])
    kinds = {"report_runs.csv": _runs, "report.csv": _summary, "report_pairs.csv": _pairs}
    return {
        name: _table([{"conditions": c.title} | row for c in comparisons for row in rows(c, keys)])
        for name, rows in kinds.items()
    }


def _runs(comparison: Comparison, keys: list[str]) -> Iterator[Row]:
    """One row for each run."""
    kept = ("status", "error", "env_steps", "train_seconds")
    for group in comparison.groups:
        for entry in group.entries:
            yield (
                {"group": group.label, "folder": str(entry.run.path), "seed": entry.seed}
                | _settings(group, keys)
                | {key: entry.result.get(key) for key in kept}
                | {key: "crash" if value is None else value for key, value in entry.metrics.items()}
            )


def _summary(comparison: Comparison, keys: list[str]) -> Iterator[Row]:
    """One row for each group and metric. A count has a total in place of an IQM."""
    for group in comparison.groups:
        head = {"group": group.label, "seeds": len(group.finished), "failed": group.failed}
        for metric in group.metrics or [""]:
            estimate = None if is_count(metric) else group.estimates.get(metric)
            iqm, low, high = estimate or (None, None, None)
            yield (
                head
                | {"metric": metric, "iqm": iqm, "low": low, "high": high}
                | {"crashed": group.values(metric).count(None)}
                | {"total": group.total(metric) if is_count(metric) else None}
                | _settings(group, keys)
            )


def _pairs(comparison: Comparison, keys: list[str]) -> Iterator[Row]:
    """One row for each pair of groups and metric."""
    for first, second, found in comparison.pairs:
        settings = _settings(first, keys, "first.") | _settings(second, keys, "second.")
        for metric, (value, low, high) in found.items():
            pair = {"first": first.label, "second": second.label, "metric": metric}
            yield pair | {"p_first_lower": value, "low": low, "high": high} | settings


def _settings(group: Group, keys: list[str], prefix: str = "") -> Row:
    return {prefix + key: group.settings.get(key) for key in keys}


def _table(rows: list[Row]) -> Table:
    header = list(dict.fromkeys(key for row in rows for key in row)) or ["conditions"]
    return Table("", header, [[row.get(key) for key in header] for row in rows])
