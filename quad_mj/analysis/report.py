"""The report on many runs: CSV, LaTeX and one self-contained HTML page."""

import base64
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from quad_mj import files, templates
from quad_mj.analysis import comparison_figures, style
from quad_mj.analysis.comparison import Comparison
from quad_mj.analysis.tables import Table
from quad_mj.runs import Run


def may_write(folder: Path) -> bool:
    """Whether any `report.*` there is ours. Ours begin with `report_runs.csv`."""
    others = (folder / f"report.{suffix}" for suffix in ("csv", "tex", "html"))
    return (folder / "report_runs.csv").exists() or not any(path.exists() for path in others)


def write(folder: Path, comparisons: list[Comparison], problems: Mapping[Run, str]) -> None:
    files.write_text(folder / "report_runs.csv", _runs(comparisons).csv())
    files.write_text(folder / "report.csv", _summary(comparisons).csv())
    files.write_text(folder / "report.tex", "\n".join(c.table().latex() for c in comparisons))
    sections = [
        {
            "summary": comparison.table(),
            "seeds": comparison.seeds(),
            "figures": {
                caption: _embedded(figure)
                for caption, figure in comparison_figures.draw(comparison).items()
            },
        }
        for comparison in comparisons
    ]
    files.write_text(
        folder / "report.html",
        templates.render("report.html", sections=sections, problems=problems),
    )


def _embedded(figure: Figure) -> str:
    style.render(figure, image := io.BytesIO(), "png")
    return base64.b64encode(image.getvalue()).decode()


def _summary(comparisons: list[Comparison]) -> Table:
    """One row for each group and metric."""
    rows: list[list[Any]] = []
    for comparison in comparisons:
        for group in comparison.groups:
            head = [comparison.title, group.label, len(group.finished), group.failed]
            for key in group.finished[0].result["metrics"] if group.finished else [""]:
                estimate = group.estimates.get(key, (None, None, None))
                rows.append([*head, key, *estimate, group.values(key).count(None)])
    header = ["conditions", "group", "seeds", "failed", "metric", "iqm", "low", "high", "crashed"]
    return Table("", header, rows)


def _runs(comparisons: list[Comparison]) -> Table:
    """One row for each run."""
    rows = [
        {"conditions": comparison.title, "group": group.label, "folder": str(entry.run.path)}
        | {"seed": entry.run.settings.seed}
        | {key: entry.result.get(key) for key in ("status", "error", "env_steps", "train_seconds")}
        | {key: "crash" if v is None else v for key, v in entry.result["metrics"].items()}
        for comparison in comparisons
        for group in comparison.groups
        for entry in group.entries
    ]
    header = list(dict.fromkeys(key for row in rows for key in row))
    return Table("", header, [[row.get(key) for key in header] for row in rows])
