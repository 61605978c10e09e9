import csv
import itertools
import json
import shutil
import subprocess
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import HURRIED, command
from hypothesis import given
from hypothesis import strategies as st

from quad_mj.analysis.statistics import probability_of_improvement
from quad_mj.analysis.tables import Table
from quad_mj.reports import comparison_figures
from quad_mj.reports.comparison import compare
from quad_mj.runs import config
from quad_mj.runs.run import Run

ODD = "=a<script>&_%$x$ é"


def copied(folder, source="rate/ppo_penalty", metrics=None, **changes):
    """A shipped run with other settings, written `agent__lr`, and other metrics."""
    shutil.copytree(Run.find(source).path, folder)
    saved, result = (
        yaml.safe_load(Path(folder, "config.yaml").read_text()),
        Run(Path(folder)).result,
    )
    for key, value in changes.items():
        section, _, name = key.rpartition("__")
        (saved[section] if section else saved)[name] = value
    result["metrics"] |= metrics or {}
    Path(folder, "config.yaml").write_text(yaml.safe_dump(saved))
    Path(folder, "result.json").write_text(json.dumps(result))


def compared():
    return compare(Run.under(Path("s")))[0]


def rows(name="s/report.csv", **wanted):
    return [row for row in csv.DictReader(Path(name).open()) if wanted.items() <= row.items()]


def drawings():
    return {name: figure for name, _, figure in comparison_figures.of_comparison(compared()[0])}


def test_groups_are_named_by_what_differs_and_summarised_by_the_iqm():
    for seed, settling in enumerate([20, 21, 22, 23, 90]):
        copied(f"s/{seed}", seed=seed, metrics={"settling_ms": settling}, threads=1 + seed)
    copied("s/5", reward__oscillation=1.0)
    copied("s/6", "rate/sac")
    (comparison,) = compared()
    labels = [
        "ppo_penalty reward.oscillation=0.1",
        "ppo_penalty reward.oscillation=1.0",
        "sac reward.oscillation=0.4",
    ]
    assert [group.label for group in comparison.groups] == labels
    assert comparison.groups[0].estimate("settling_ms").value == 22


def test_other_conditions_are_never_pooled_and_a_copy_is_no_second_seed(cli, blank_figures):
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
    sections = cli("report", "s").split("benchmark on ")[1:]
    assert ["shipped pid_tuned" in each for each in sections] == [True, False, True, False, False]
    assert "world.lag=0.1" in sections[1] and "imu.gyro_std_deg_s=[1" in sections[3]


def test_a_benchmark_with_its_own_conditions_has_one_table_whatever_the_training_world():
    for name in ("robust", "generalist", "flight"):
        copied(f"s/{name}", "track/generalist", world=config.default(f"world={name}")["world"])
    (comparison,) = compared()
    assert comparison.title == "benchmark of 64 unseen crafts and 5 stock ones"
    worlds = [group.label.rpartition("cruiser, ")[2] for group in comparison.finished]
    assert worlds == ["world=flight", "world=generalist", "world=robust"]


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
    (crashes,), (error,) = rows(metric="crashes"), rows(metric="rmse_m")
    assert (crashes["total"], crashes["iqm"]) == ("3", "")
    assert (error["crashed"], error["iqm"], error["total"]) == ("1", "", "")


def test_an_unreadable_run_is_named_and_the_rest_are_reported(cli, blank_figures):
    copied("s/0"), copied("s/1", seed=1), copied("s/2", seed=2)
    Path("s/1/result.json").write_text("{")
    copied("s/3", seed=3, metrics={"chatter": "low"})
    printed = cli("report", "s")
    assert "s/1: unreadable" in printed and "s/3: unreadable" in printed
    assert [row["seed"] for row in rows("s/report_runs.csv")] == ["0", "2"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("curve.csv", b"steps,reward\n1"),
        ("curve.csv", b"a,b\n1,2\n"),
        ("curve.csv", b"\0" * 200_000),
        ("flight.npz", b"PK\3\4 cut off"),
        ("flight.npz", None),
    ],
    ids=["cut curve", "other curve", "zeroed curve", "cut flight", "other flight"],
)
def test_a_damaged_curve_or_flight_costs_only_its_figure(cli, name, content, blank_figures):
    copied("s/0")
    Path("s/0", name).write_bytes(content) if content else np.savez(f"s/0/{name}", other=[1])
    assert name in cli("report", "s") and name in Path("s/report.html").read_text()
    assert rows(metric="mae_deg_s")[0]["seeds"] == "1"
    assert Path("s/report_figures/1_learning_steps.pdf").exists() == (name != "curve.csv")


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
    Path("empty").mkdir()
    assert "holds no run" in refused("report", "empty")
    assert "rate/sac" in refused("report", "rate/sacc")


def test_the_shipped_pid_is_shown_only_beside_runs_with_its_own_feedforward(cli, blank_figures):
    copied("s/0", "spiral/pid", task__feedforward=False)
    assert "shipped" not in cli("report", "s")


@pytest.mark.parametrize("name", ["report.tex", "report.html", "report_figures"])
def test_a_users_own_report_beside_the_runs_is_kept(cli, refused, name, blank_figures):
    copied("s/0", "rate/pid"), Path("s", name).write_text("mine")
    assert "Report: outputs/" in cli("report", "s")
    assert "already in use" in refused("report", "s", "--out", "s")
    assert Path("s", name).read_text() == "mine"


def test_a_report_overwrites_no_other_folder(refused):
    copied("s/0")
    Path("taken").mkdir(), Path("taken/report.csv").write_text("mine")
    assert "already in use" in refused("report", "s", "--out", "taken")


def two_factors(lrs=(0.001, 0.01), weights=(0.0, 0.1, 1.0), seeds=range(2)):
    for n, (lr, weight, seed) in enumerate(itertools.product(lrs, weights, seeds)):
        metrics = {"rise_ms": 1000 * lr + weight + 0.01 * seed}
        copied(f"s/{n}", metrics=metrics, seed=seed, agent__lr=lr, reward__oscillation=weight)


def test_a_factors_figure_keeps_the_other_factor_apart():
    two_factors(seeds=[0])
    figure = drawings()["against_reward.oscillation"]
    lines = {line.get_label(): line for line in figure.axes[0].lines}
    slow, fast = lines["agent.lr=0.001"], lines["agent.lr=0.01"]
    assert slow.get_ydata() == pytest.approx([1, 1.1, 2])
    assert fast.get_ydata() == pytest.approx([10, 10.1, 11])
    assert slow.get_color() != fast.get_color() and len(figure.legends[0].get_texts()) == 2


def test_a_label_leaves_out_what_most_groups_share():
    changes = [{}, {"agent__lr": 0.5}, {"agent__epochs": 9}, {"reward__oscillation": 1.0}]
    for n, change in enumerate(changes):
        copied(f"s/{n}", **change)
    assert [group.label.removeprefix("ppo_penalty") for group in compared()[0].groups] == [
        *("", " agent.lr=0.5", " agent.epochs=9", " reward.oscillation=1.0")
    ]


def test_figures_show_the_baselines_and_cross_the_seeds_that_crashed():
    copied("s/0", "track/indi", {"eight_m": 0.5, "crashes": 1})
    copied("s/1", "track/indi", {"eight_m": None, "crashes": 9}, agent__flights=2)
    copied("s/2", "track/indi", agent__flights=3)
    (comparison,) = compared()
    comparison.add_reference("shipped mpc", {"eight_m": 0.25}, "preview")
    *_, drawn = next(comparison_figures.of_comparison(comparison))
    lines = drawn.axes[0].lines
    crosses = np.concatenate([line.get_xydata() for line in lines if line.get_marker() == "x"])
    assert crosses[np.isfinite(crosses[:, 1])].tolist() == [[2, 0.5], [0, 0.97]]
    assert [x.get_ydata()[0] for x in lines if x.get_label() == "shipped mpc"] == [0.25]
    assert [row[-1] for row in comparison.table().rows] == ["rotor speeds, model"] * 3 + ["preview"]


def test_the_files_of_a_two_factor_report(cli):
    two_factors(weights=(0.0, 1.0))
    cli("report", "s")
    point = {"agent.lr": "0.01", "reward.oscillation": "1.0"}
    (summary,) = rows(metric="rise_ms", **point)
    assert float(summary["iqm"]) == pytest.approx(11.005)
    assert [row["rise_ms"] for row in rows("s/report_runs.csv", **point)] == ["11.0", "11.01"]
    pairs = rows("s/report_pairs.csv", metric="rise_ms")
    assert [row["p_first_lower"] for row in pairs] == ["1.0"] * 6
    assert {row["p_first_lower"] for row in rows("s/report_pairs.csv", metric="chatter")} == {"0.5"}
    pdfs = {path.stem: path.read_bytes()[:4] for path in Path("s/report_figures").iterdir()}
    names = ["against_agent_lr", "against_reward_oscillation", "learning_steps", "learning_seconds"]
    assert all(pdfs[f"1_{name}"] == b"%PDF" for name in names)

    for n in range(1, 8):
        shutil.rmtree(f"s/{n}")
    Path("s/report_figures/1_mine.pdf").touch()
    cli("report", "s")
    left = {path.stem for path in Path("s/report_figures").iterdir()}
    assert "1_mine" in left and "1_against_agent_lr" not in left


def test_a_swept_world_has_a_column_and_a_figure(cli):
    copied("s/0", "rate/pid"), copied("s/1", "rate/pid", world__lag=0.2)
    cli("report", "s")
    assert [row["world.lag"] for row in rows(metric="chatter")] == ["0.0", "0.2"]
    assert Path("s/report_figures/3_against_world_lag.pdf").exists()


def test_curves_against_wall_time_use_the_runs_seconds():
    copied("s/0")
    line = drawings()["learning_seconds"].axes[0].lines[0]
    assert np.array_equal(line.get_xdata(), Run(Path("s/0")).curve["seconds"])


@pytest.mark.parametrize(("groups", "letters"), [(14, 30), (3, 400)])
def test_legends_are_never_cut_off_and_tell_every_series_apart(groups, letters):
    for n in range(groups):
        copied(f"s/{n}", agent__name=f"{n}{'W' * letters}")
    figures = [figure for figure in drawings().values() if figure.legends]
    assert len(figures) >= 3
    for figure in figures:
        figure.draw_without_rendering()
        (legend,) = figure.legends
        box = legend.get_window_extent()
        assert all(figure.bbox.contains(*corner) for corner in box.corners())
        assert not any(box.overlaps(plot.bbox) for plot in figure.axes)
        looks = {(h.get_color(), h.get_marker(), h.get_linestyle()) for h in legend.legend_handles}
        assert len(looks) == groups


def test_the_probability_of_improvement_counts_a_tie_as_half():
    assert probability_of_improvement([1, 2, 5], [2, 4]).value == pytest.approx(3.5 / 6)
    assert probability_of_improvement([0], [1]) == pytest.approx(
        (1, 0.2065, 1), abs=1e-3
    )  # Wilson's


@given(*[st.lists(st.sampled_from([0, 1, 2, np.inf]), min_size=1, max_size=9)] * 2)
def test_the_probabilities_of_a_pair_mirror_each_other(first, second):
    value, low, high = probability_of_improvement(first, second)
    assert low <= value <= high and low < high
    assert probability_of_improvement(second, first) == pytest.approx(
        (1 - value, 1 - high, 1 - low)
    )


def test_the_interval_of_improvement_holds_the_truth_19_times_in_20():
    draws, truth = np.random.default_rng(0).normal(size=(2000, 2, 5)), 0.7602  # Φ(1/√2)
    found = [probability_of_improvement(first, second + 1) for first, second in draws]
    assert 0.93 < np.mean([low <= truth <= high for _, low, high in found]) < 0.98


def test_another_result_for_the_same_seed_is_not_dropped(cli, blank_figures):
    copied("s/0", "rate/pid"), copied("s/1", "rate/pid", {"chatter": 0.5})
    assert "s/1 has the settings and seed of an earlier folder" in cli("report", "s")
    assert [row["group"] for row in rows(metric="chatter")] == ["pid version=1", "pid version=2"]


LAB = """
import numpy as np

open("imported", "w").close()

class Mine:
    task, dt, inputs = "rate", 0.002, ("gyro",)
    def __init__(self, airframe): pass
    def reset(self, n): pass
    def __call__(self, gyro): return np.full((len(gyro), 4), 0.5)
"""


def test_a_users_controller_stands_beside_shipped_ones_and_nothing_is_imported():
    Path("my_lab.py").write_text(LAB)
    assert (
        command("eval", "my_lab:Mine", "threads=1", "--out", "mine", program=HURRIED).returncode
        == 0
    )
    Path("imported").unlink()
    copied("theirs")
    config = Run(Path("theirs")).config
    config["task"]["_target_"], config["agent"]["_target_"] = "my_lab.Task", "my_lab.Learner"
    Path("theirs/config.yaml").write_text(yaml.safe_dump(config))
    result = Run(Path("theirs")).result | {"benchmark": "rate benchmark"}
    Path("theirs/result.json").write_text(json.dumps(result))
    done = command("report", "mine", "rate/sac", "theirs", "--out", "s", program=HURRIED)
    assert (done.returncode, done.stderr) == (0, "") and not Path("imported").exists()
    found = rows(metric="mae_deg_s")
    assert [row["group"] for row in found] == ["my_lab:Mine", "sac", "ppo_penalty"]
    assert {row["conditions"] for row in found} == {"rate benchmark on racer"}
    assert float(found[0]["iqm"]) == Run(Path("mine")).metrics["mae_deg_s"]
    assert done.stdout.count("pid_tuned") == 1
