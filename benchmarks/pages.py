"""Measured tables, put into the manual."""

from pathlib import Path

from quad_mj.analysis.tables import Table
from quad_mj.common import files

DOCS = Path(__file__).parents[1] / "docs"


def show(table: Table, page: str | None = None, place: str = "") -> None:
    """Print it. On a page, it replaces what stands between `<!-- place -->` and `<!-- end -->`."""
    print(f"### {table.title}\n\n{table.markdown()}", flush=True)
    if page:
        start, end = f"<!-- {place} -->\n", "<!-- end -->\n"
        before, rest = (DOCS / page).read_text().split(start)
        _, after = rest.split(end, 1)
        files.write_text(DOCS / page, f"{before}{start}\n{table.markdown()}\n{end}{after}")
