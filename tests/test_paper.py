from pathlib import Path

from quad_mj.commands import paper
from quad_mj.paper import data
from quad_mj.runs.run import Run

COMMITTED_TABLES = Path(__file__).parents[1] / "outputs/paper/tables"


def test_quick_redraws_the_committed_tables_and_every_figure(cli):
    cli("paper", "--quick", "--out", "out")
    tables = {path.name: path.read_text() for path in Path("out/tables").iterdir()}
    assert tables == {path.name: path.read_text() for path in COMMITTED_TABLES.iterdir()}
    committed = COMMITTED_TABLES.with_name("figures").iterdir()
    assert {path.name for path in Path("out/figures").iterdir()} == {p.name for p in committed}


def test_sweeps_are_trained_once_and_the_presets_come_from_the_committed_data(monkeypatch, hurried):
    monkeypatch.setattr(data, "SWEEPS", {"a": "agent=pid", "b": "agent=pid seed=1"})
    kept = paper._trained(Path("out"), presets=False)
    assert [run.result["status"] for run in Run.under(kept)] == ["done"] * 11
    written = Path("out/runs/b/0/result.json").stat().st_mtime_ns
    paper._trained(Path("out"), presets=False)
    assert Path("out/runs/b/0/result.json").stat().st_mtime_ns == written


def test_another_folder_is_not_written_over(refused):
    Path("mine").mkdir()
    Path("mine/thesis.tex").touch()
    assert "already in use" in refused("paper", "--quick", "--out", "mine")
