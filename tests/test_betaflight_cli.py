"""Gains to paste into Betaflight's command line."""

import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quad_mj import logs
from quad_mj.control.betaflight.controller import I_SCALE
from quad_mj.control.betaflight.tune import DEFAULT_GAINS, GAIN_NAMES, SHARED, TypedGains, gains_of
from quad_mj.runs.run import Run
from quad_mj.sim.airframe import fit_record
from quad_mj.sim.airframe.fit_record import Excerpts, Verdict
from quad_mj.sim.conditions import World
from quad_mj.sim.dynamics import effectiveness
from quad_mj.tasks.rate import margins, modest_step
from quad_mj.tasks.rate.modest_step import ModestStep, Stretches, Trial

SHIPPED = Run.find("rate/betaflight")
LOGGED = {"rollPID": "67,144,49", "pitchPID": "70,151,57", "yawPID": "67,190,0"}
LOGGED |= {"Firmware revision": "Betaflight 4.5.1", "ff_weight": "270,281,0"}
PASTE = ["--format", "betaflight-cli", "--out", "out"]
FLOWN = Trial({}, None, np.array([2.0, 3, 4, 5]), 3.0, 0.005, (1.6, 2))


def fitted(header, grade="good"):
    lines = "\n".join(f"{key}:{value}" for key, value in header.items())
    mjcf = (
        fit_record.with_text(SHIPPED.mjcf, "betaflight_header", lines) if header else SHIPPED.mjcf
    )
    if grade:
        verdict = Verdict(grade=grade, reasons=("it is EVIL",), advice="Fly some flips.")
        mjcf = verdict.added_to(mjcf)
    return mjcf


def run_with(header, grade="good", source="rate/betaflight"):
    shutil.copytree(Run.find(source).path, "run", dirs_exist_ok=True)
    Path("run/airframe.xml").write_text(fitted(header, grade), "utf-8")
    return "run"


def step_for(mjcf, bounds=(0.7, 1.4)):
    return ModestStep(replace(SHIPPED.conditions, mjcf=mjcf, threads=1), bounds, 0.006)


@pytest.fixture
def outcome(monkeypatch, no_preflight):
    """In place of flying: every gain goes as high as it may, and does as this says."""
    changes = {"errors": 0.8 * FLOWN.errors, "error_in_rough_air": 2.5}

    def trials(self):
        old, new = map(self.typed.named, (self.typed.flown, self.moved(np.full(17, 9.0))))
        flown = replace(FLOWN, gains=old, margins=changes.pop("flown_margins", FLOWN.margins))
        return flown, replace(FLOWN, gains=new, **changes)

    monkeypatch.setattr(ModestStep, "trials", trials)
    return changes


def pasted(cli, source):
    """The text, the new values and the old ones."""
    printed, text = cli("export", source, *PASTE), Path("out/betaflight_cli.txt").read_text()
    assert text in printed and text.isascii()
    first, *settings, last = (x for x in text.splitlines() if x and not x.startswith("#"))
    assert (first, last) == ("batch start", "save")
    assert all(re.fullmatch(r"set \w+ = \w+", line) for line in settings)
    new, old = (re.findall(x, text, re.M) for x in (r"^set (\w+) = (\d+)$", r"^# (\w+) was (\d+)$"))
    return text, *({name: int(value) for name, value in found} for found in (new, old))


@pytest.mark.parametrize(
    ("revision", "second_d", "new", "old", "lacks"),
    [
        (
            "2025.12.1",
            {"d_max": "55,0,0"},
            dict(d_roll=68, d_max_roll=77, d_max_pitch=0, i_yaw=250),
            dict(d_roll=49, d_max_roll=55, d_max_pitch=0),
            "d_min",
        ),
        (
            "4.5.1",
            {"d_min": "40,60,0"},
            dict(d_roll=68, d_min_roll=56, d_min_pitch=84),
            dict(d_roll=49, d_min_roll=40, d_min_pitch=60),
            "d_max",
        ),
        (
            "4.2.8",
            {"d_min": "0,80,0", "ff_boost": "20"},
            dict(i_yaw=200, d_min_pitch=100, ff_boost=28),
            dict(d_min_roll=0, ff_boost=20),
            "d_max|feedforward_|simplified",
        ),
        ("4.5.1", {"ff_weight": "27"}, dict(d_roll=68), {}, "d_max|d_min|f_roll"),
    ],
)
def test_gains_to_paste_have_the_names_ranges_and_old_values_of_the_log(
    cli, outcome, revision, second_d, new, old, lacks
):
    header = LOGGED | {"Firmware revision": f"Betaflight {revision} (77d01) STM32F405"} | second_d
    text, found_new, found_old = pasted(cli, run_with(header))
    assert found_new.items() >= (new | {"p_roll": 93, "d_yaw": 0}).items()
    assert found_old.items() >= (old | {"p_roll": 67}).items()
    assert found_new.keys() == found_old.keys() and not re.search(lacks, text)
    assert "Expect about 20% less error" in text and "log and fit again" in text


@pytest.mark.parametrize("grade", ["rough", None])
def test_a_rough_fit_or_one_without_a_verdict_takes_a_smaller_step(cli, outcome, grade):
    text, new, _ = pasted(cli, run_with(LOGGED, grade))
    assert new["p_roll"] == 83 and "fit is rough" in text


@pytest.mark.parametrize("source", ["rate/flight", "rate/betaflight_tuned", "sheet.xml"])
def test_without_a_log_the_step_is_from_the_defaults(cli, outcome, source):
    Path("sheet.xml").write_text(SHIPPED.mjcf, "utf-8")
    text, new, old = pasted(cli, source)
    assert list(old.values()) == list(DEFAULT_GAINS) and new["d_max_roll"] == 56
    assert "No log names the firmware" in text and "d_roll 56, d_min_roll 42" in text


@given(
    st.lists(st.integers(0, 100), min_size=17, max_size=17),
    st.lists(st.floats(-5, 5), min_size=17, max_size=17),
    st.sampled_from(["d_min", "d_max"]),
)
def test_any_step_keeps_to_the_bounds_and_reads_back_from_a_log(values, moves, second_d):
    flown, step = np.array(values), step_for(SHIPPED.mjcf)
    header = LOGGED | {second_d: "1,1,1"} | dict.fromkeys(SHARED, "1")
    step.typed = TypedGains(TypedGains(header).header_with(flown))
    new = step.moved(np.array(moves))
    assert (new == new.round()).all() and (0.7 * flown <= new).all() and (new <= 1.4 * flown).all()
    assert (step.moved(0 * flown) == flown).all()
    header = step.typed.header_with(new)
    assert (TypedGains(header).flown == new).all()
    assert (gains_of(header) == new)[[name[0] != "d" for name in GAIN_NAMES]].all()


@pytest.mark.parametrize(
    "changes",
    [
        {"errors": 0.99 * FLOWN.errors},
        {"errors": FLOWN.errors * (1.1, 1.1, 1.1, 0.3)},
        {"error_in_rough_air": 3.1},
        {"margins": (1.1, 2)},
        {"errors": FLOWN.errors, "margins": (3, 8)},
        {"errors": FLOWN.errors, "margins": (1.1, 0), "flown_margins": (1.1, 0)},
    ],
)
def test_gains_that_are_not_clearly_better_are_not_written(cli, outcome, changes):
    outcome |= changes
    printed = cli("export", run_with(LOGGED), *PASTE)
    assert "Keep yours" in printed and "set " not in printed and not Path("out").exists()


def test_a_change_for_margin_says_so_and_what_it_costs(cli, outcome):
    outcome |= {"errors": 1.1 * FLOWN.errors, "flown_margins": (1.1, 0)}
    text, _, _ = pasted(cli, run_with(LOGGED))
    assert "too little margin" in text and "about 10% more error" in text


def test_no_text_from_a_log_reaches_the_command_line(cli, outcome):
    evil = {"Firmware revision": "Betaflight 4.5.1 EVIL\rdefaults", "rollPID": "67,144,49;EVIL"}
    assert not re.search("EVIL|defaults", pasted(cli, run_with(LOGGED | evil))[0])


@pytest.mark.parametrize(
    "words", ["betaflight-cli", "c", "c --layout betaflight", "onnx", "onnx --layout px4"]
)
def test_from_a_poor_fit_nothing_is_exported_for_a_board(refused, words):
    run = run_with(LOGGED, "poor", "rate/flight")
    error = refused("export", run, "--format", *words.split(), "--out", "out")
    assert re.search("poor: it is EVIL.* Fly some flips", error) and not Path("out").exists()


def test_gains_that_cannot_be_pasted_are_refused(refused):
    assert "agent=betaflight_tuned" in refused("export", "rate/pid", *PASTE)
    for cause, header in [
        ("'INAV 7.1.0', and not Betaflight", LOGGED | {"Firmware revision": "INAV 7.1.0"}),
        ("not Betaflight 4.0 or later", LOGGED | {"Firmware revision": "Betaflight 3.5.7"}),
        ("did not hold those", LOGGED | {"rollPID": "67,1"}),
        ("did not hold those", {}),
    ]:
        assert cause in refused("export", run_with(header), *PASTE)
    assert not Path("out").exists()


def test_new_gains_go_through_the_preflight(refused, monkeypatch):
    def trials(self):
        wild = replace(SHIPPED.controller(), gains=DEFAULT_GAINS * ([5, 1, 0, 0] + [1] * 13))
        return replace(FLOWN, margins=(0, 0)), replace(FLOWN, controller=wild)

    monkeypatch.setattr(ModestStep, "trials", trials)
    assert re.search("preflight.* oscillates", refused("export", "rate/flight", *PASTE))


def test_a_replayed_torque_leaves_the_angle_at_which_the_i_term_cancels_it():
    airframe, still = SHIPPED.conditions.airframe, np.zeros((1, Excerpts.STEPS, 3))
    torque = still.copy()
    torque[:, 60:, 0] = 60
    excerpts = Excerpts(still, still[..., 0] + airframe.hover_throttle, torque)
    tunes = replace(SHIPPED.controller(), gains=[DEFAULT_GAINS * ([1, 30 / 80] + [1] * 15)])
    scores = Stretches.logged(excerpts).scores(tunes, replace(SHIPPED.conditions, world=World()), 0)
    per_degree = effectiveness(airframe)[0][0] * (1 - tunes.tune.idle) * I_SCALE[0] * 30 / 1000
    assert scores.error[0, 0, 0] * 1.8 == pytest.approx(60 / per_degree, rel=0.2)
    assert scores.error[0, 0, 1] < 0.2 * scores.error[0, 0, 0]


def test_only_the_axis_that_lacks_margin_swings():
    gains = np.tile(Run.find("rate/betaflight_tuned").controller().gains, (2, 1))
    gains[1, 0] *= 1.6
    tunes = replace(SHIPPED.controller(), gains=gains)
    swings = margins.swings(tunes, SHIPPED.conditions, 1.5, 1)
    assert not swings[0].any() and swings[1].argmax() == 0 and swings[1, 0] > 1


def test_the_search_betters_soft_gains_without_seeing_the_stretches_that_judge(monkeypatch):
    monkeypatch.setattr(modest_step, "STRIDES", (1, 1))
    monkeypatch.setattr(modest_step, "LAST_STRIDES", 1)
    monkeypatch.setattr(modest_step, "FLIGHTS", 2)
    soft = {"rollPID": "20,40,30", "pitchPID": "20,40,30", "yawPID": "20,40,0"}
    made_up = Stretches.made_up(np.random.default_rng(0), 8, SHIPPED.conditions.airframe)
    excerpts = Excerpts(*(x[:, np.r_[0:1996:4, -1]] for x in vars(made_up).values()))
    step = step_for(excerpts.added_to(fitted(soft | {"ff_weight": "60,60,60"})))
    flown, scores = [], Stretches.scores
    monkeypatch.setattr(Stretches, "scores", lambda x, *more: flown.append(x) or scores(x, *more))
    old, new = step.trials()
    assert new.reason_to_replace(old) == "error"
    searched, judged = (
        {x.sum() for each in part for x in each.setpoint} for part in (flown[:-2], flown[-2:])
    )
    logged = {x.sum() for x in step.logged.setpoint}
    assert searched & logged and judged < logged and not searched & judged


def test_a_log_too_short_to_split_is_not_replayed():
    still = np.zeros((1, Excerpts.STEPS, 3))
    mjcf = Excerpts(still, still[..., 0], still).added_to(fitted(LOGGED))
    assert step_for(mjcf).logged is None


def test_the_folder_of_a_fit_serves_as_well_as_a_run(cli, outcome):
    shutil.copytree(Path(__file__).parent / "fixtures/format_2/fitted", "mine")
    Path("mine/airframe.xml").write_text(fitted(LOGGED), "utf-8")
    assert pasted(cli, "mine")[2]["p_roll"] == 67


def test_the_benchmarks_craft_writes_a_log_of_the_gains_that_it_flew(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1])
    from benchmarks import tuning_rounds

    monkeypatch.setattr(tuning_rounds, "LOGGED_STRETCHES", 1)
    craft = tuning_rounds.craft_of("five_inch")
    Path("log.bbl").write_bytes(tuning_rounds.log_of(craft, "gusty", LOGGED, seed=0))
    log = logs.read(Path("log.bbl"))
    assert log.header["rollPID"] == LOGGED["rollPID"]
    assert abs(log.gyro - log.setpoint).mean() < 0.5 * abs(log.setpoint).mean()
