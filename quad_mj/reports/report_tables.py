"""The report's CSV files: long tables, with a column for each swept key."""

from collections.abc import Iterator, Sequence
from typing import Any

from quad_mj.analysis.tables import Table
from quad_mj.reports.comparison import Comparison
from quad_mj.reports.groups import Group, is_count, swept_keys

Row = dict[str, Any]


def of(comparisons: Sequence[Comparison]) -> dict[str, Table]:
    """By file name."""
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
