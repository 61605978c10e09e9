import csv
import json
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from quad_mj.analysis.comparison import compare
from quad_mj.analysis.tables import Table
from quad_mj.runs import Run

ODD = "=a<script>&_%$x$ é"


def copied(folder, source="rate/ppo_penalty", metrics=None, **changes):
    """A shipped run with other settings, written `agent__lr`, and other metrics."""
    shutil.copytree(Run.find(source).path, folder)
    config, result = (
        yaml.safe_load(Path(folder, "config.yaml").read_text()),
        Run(Path(folder)).result,
    )
    for key, value in changes.items():
        section, _, name = key.rpartition("__")
        (config[section] if section else config)[name] = value
    result["metrics"] |= metrics or {}
    Path(folder, "config.yaml").write_text(yaml.safe_dump(config))
    Path(folder, "result.json").write_text(json.dumps(result))


def compared():
    return compare(Run.under(Path("s")))[0]


def test_groups_are_named_by_what_differs_and_summarised_by_the_iqm():
    for seed, settling in enumerate([20, 21, 22, 23, 90]):
        copied(f"s/{seed}", seed=seed, metrics={"settling_ms": settling}, threads=1 + seed)
    copied("s/5", reward__oscillation=1.0)
    copied("s/6", "rate/sac")
    (comparison,) = compared()
    labels = [
        "ppo_penalty reward.oscillation=0.1",
        "ppo_penalty reward.oscillation=1.0",
        "sac reward.oscillation=0.1",
    ]
    assert [group.label for group in comparison.groups] == labels
    assert comparison.groups[0].estimates["settling_ms"].iqm == 22
    assert comparison.table().rows[-1][0] == "shipped pid_tuned"


def test_other_conditions_are_never_pooled_and_a_copy_is_no_second_seed():
    (
        copied("s/0"),
        copied("s/copy"),
        copied("s/1", seed=1, world__lag=0.1),
        copied("s/2", "spiral/pid"),
    )
    copied("s/3", seed=2, imu__gyro_std_deg_s=[1, 1, 1]), copied("s/4", seed=3)
    airframe = Path("s/4/airframe.xml")
    airframe.write_text(airframe.read_text().replace("5.39", "6"))
    comparisons = compared()
    assert [len(each.groups[0].finished) for each in comparisons] == [1] * 5
    assert len({each.title for each in comparisons}) == 5
    assert [bool(each.reference) for each in comparisons] == [True, False, True, False, False]


def test_a_crash_in_one_seed_is_not_averaged_away(cli):
    for seed in range(5):
        copied(
            f"s/{seed}",
            "spiral/pid",
            {"rmse_m": None, "crashes": 3} if seed == 2 else {},
            seed=seed,
        )
    group = compared()[0].groups[0]
    assert (group.cell("rmse_m"), group.cell("crashes")) == ("crash in 1 of 5", "3 in all")
    assert "crash in 1 of 5" in cli("report", "s")


def test_an_unreadable_run_is_named_and_the_rest_are_reported(cli):
    copied("s/0"), copied("s/1", seed=1), copied("s/2", seed=2)
    Path("s/1/result.json").write_text("{")
    Path("s/2/curve.csv").write_text("steps,reward\n1")
    assert "s/1: unreadable" in cli("report", "s", "--out", "report")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text, self.sources = set(), "", []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_odd_names_stay_text_everywhere(cli):
    copied(f"s/{ODD}", agent__name=ODD), copied("s/1", agent__name="_[bold]$\\frac$")
    assert "[bold]" in cli("report", "s")
    page = Page(Path("s/report.html").read_text())
    assert ODD in page.text and "script" not in page.tags
    assert len(page.sources) >= 3 and all(source.startswith("data:") for source in page.sources)
    assert f"'{ODD}" in {row["group"] for row in csv.DictReader(Path("s/report.csv").open())}
    assert r"=a\textless{}script\textgreater{}\&\_\%\$x\$ é" in Path("s/report.tex").read_text()
    if shutil.which("pdflatex"):
        Path("main.tex").write_text(
            r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{s/report}\end{document}"
        )
        subprocess.run(["pdflatex", "-halt-on-error", "main"], check=True, capture_output=True)


@given(st.text('=+-@\t 1a,"', min_size=1))
def test_no_csv_cell_starts_a_formula(text):
    (cell,) = list(csv.reader(Table("", ["name"], [[text]]).csv().splitlines()))[1]
    assert cell.removeprefix("'") == text
    assert not cell.lstrip().startswith(tuple("=+-@")) or float(cell) < 0


def test_a_folder_without_runs_is_refused(refused):
    assert "holds no run" in refused("report", "nowhere")


def test_the_shipped_pid_is_shown_only_beside_runs_with_its_own_feedforward():
    copied("s/0", "spiral/pid", task__feedforward=False)
    assert compared()[0].reference is None


@pytest.mark.parametrize("name", ["report.tex", "report.csv", "report.html"])
def test_a_users_own_report_beside_the_runs_is_kept(cli, refused, name):
    copied("s/0", "rate/pid"), Path("s", name).write_text("mine")
    assert "Report: outputs/" in cli("report", "s")
    assert "already in use" in refused("report", "s", "--out", "s")
    assert Path("s", name).read_text() == "mine"


def test_a_report_overwrites_no_other_folder(refused):
    copied("s/0")
    Path("taken").mkdir(), Path("taken/report.csv").write_text("mine")
    assert "already in use" in refused("report", "s", "--out", "taken")
