import json
from dataclasses import replace
from pathlib import Path

import blackbox_writer as writer
import numpy as np
import pytest
from flown_logs import as_betaflight, fit_of, fly, sheet_of, spoiled, with_losses
from hypothesis import given, settings
from hypothesis import strategies as st
from spoiled_flights import judged

from quad_mj.common.errors import QuadError
from quad_mj.logs import FlightLog
from quad_mj.logs.fit import airborne, disturbances, fitting, verdict
from quad_mj.sim.airframe import fit_record, mjcf
from quad_mj.sim.airframe.fit_record import Excerpts, Verdict
from quad_mj.sim.airframe.sheet import build

SIZE = ("--mass-kg", 0.65, "--arm-m", 0.113)


def sound():
    return spoiled("five_inch", "none", 0, seconds=16)


def rows_of(log, rows):
    cut = {key: x[rows] for key, x in vars(log).items() if isinstance(x, np.ndarray)}
    return replace(log, **cut | {"time": cut["time"] - cut["time"][0]})


def test_a_good_verdict_travels_with_nothing_personal(cli):
    flight = fly("five_inch", 16, 0, 1.0, True, 0)
    path = Path("SECRETCRAFT_20310102.bbl")
    path.write_bytes(writer.flight(as_betaflight(flight, 2), **flight["header"]))
    printed = cli("fit", path, *SIZE, "--out", "out")

    summary, text = Path("out/fit.json").read_text(), mjcf.load(Path("out/airframe.xml"))
    assert "SECRET" not in text + summary
    summary, real = json.loads(summary), np.degrees(abs(flight["gyro"] - flight["setpoint"])).mean()
    assert summary["verdict"] == fit_record.verdict_of(text).grade == "good"
    assert summary["replay"]["real_mae_deg_s"] == pytest.approx(real, rel=0.05)
    assert summary["replay"]["mae_deg_s"] == pytest.approx(real, rel=0.1)
    assert Path("out/figures/replay.png").exists()
    assert fit_record.excerpts_of(text).setpoint.shape == (7, 500, 3)
    assert str(fit_record.verdict_of(text)) in printed
    assert "fit is good" in cli("airframe", "out/airframe.xml")


def test_the_commands_that_use_an_airframe_show_its_verdict(cli, monkeypatch):
    monkeypatch.setattr("quad_mj.tasks.rate.benchmark.PulseBenchmark.baselines", ())
    said = Verdict.of("rough", "it is <made> up")
    Path("a.xml").write_text(said.added_to(mjcf.shipped("five_inch")))
    assert str(said) in cli("train", "agent=pid", "airframe.mjcf=a.xml", "hydra.run.dir=run")
    assert str(said) in cli("eval", "run") and str(said) in cli("report", "run")


def test_the_replay_tells_a_wrong_airframe_from_the_true_one():
    sheet, flights = sheet_of("five_inch")[0], [airborne.flight_of(sound())]
    heavy = sheet.model_copy(update={"inertia_kg_m2": tuple(3 * x for x in sheet.inertia_kg_m2)})
    real, true = verdict.replay(flights, build(sheet))
    assert true.metrics == pytest.approx(real.metrics, rel=0.1)
    wrong = verdict.replay(flights, build(heavy)).replayed
    assert wrong.metrics["mae_deg_s"] > verdict.ERROR_RATIO[1] * real.metrics["mae_deg_s"]


@pytest.mark.parametrize(
    ("change", "grade", "cause"),
    [
        (lambda log: replace(log, accel=None), "rough", "accelerometer is off"),
        (lambda log: replace(log, accel=-log.accel / 2), "rough", "as if tilted"),
        (lambda log: with_losses(log, 0.11), "rough", "frames are lost"),
        (lambda log: replace(log, self_levelling=log.time > 5), "poor", "self-levelling"),
        (lambda log: replace(log, self_levelling=log.time > 13), "good", "replay's error"),
    ],
)
def test_a_spoiled_flight_is_fitted_and_its_fault_is_named(change, grade, cause):
    said, error = judged("five_inch", change(sound()))
    assert said.grade == grade and cause in str(said)
    assert error < 0.3


def test_a_flight_with_hardly_any_stick_is_poor():
    said, _ = judged("five_inch", spoiled("five_inch", "stick", 0.12, seconds=16))
    assert said.grade == "poor" and "R²" in str(said) and "quick moves" in said.advice


def test_self_levelling_parts_are_left_out():
    log = sound()
    flight = airborne.flight_of(replace(log, self_levelling=log.time < 4))
    assert not flight.flying[:4000].any() and flight.flying[5000:15_000].all()


@pytest.mark.parametrize(("in_flight", "flaws"), [(1.2, ["tilted by about 45°"]), (2, [])])
def test_a_tilted_accelerometer_is_told_from_a_sloping_launch_pad(in_flight, flaws):
    log = sound()
    waiting = log.time < 2
    gyro, motors = (
        np.where(waiting[:, None], 0, log.gyro),
        np.where(waiting[:, None], 0.055, log.motors),
    )
    accel = np.where(waiting, 9.81, in_flight * log.accel) * np.cos(np.radians(45))
    found = airborne.flight_of(replace(log, gyro=gyro, motors=motors, accel=accel)).flaws
    assert all(words in str(flaw) for words, flaw in zip(flaws, found, strict=True))


def test_a_refusal_names_lost_frames_first():
    with pytest.raises(QuadError, match=r"^\d+% of the log's frames are lost.*logging rate"):
        airborne.flight_of(with_losses(sound(), 0.5))


def test_a_header_that_cannot_be_trusted_is_named():
    def flaws(lines=0, without="", **more):
        header = {key: x for key, x in sound().header.items() if key != without} | more
        log = replace(sound(), header=header, damaged_header_lines=lines)
        return " ".join(map(str, verdict.header_flaws(log)))

    assert flaws() == ""
    assert "rough: the log's header has 2 damaged lines" in flaws(2)
    assert "poor" in flaws(1, "ff_weight") and "ff_weight cannot be read" in flaws(1, "ff_weight")
    assert "Betaflight 3.5" in flaws(**{"Firmware revision": "Betaflight 3.5.7"})


def test_axes_that_are_flown_apart_give_one_fit():
    tilting, yawing = (
        FlightLog(**fly("five_inch", 10, n, stick))
        for n, stick in enumerate([(1, 1, 0), (0, 0, 1)])
    )
    with pytest.raises(QuadError, match="hardly moves in yaw"):
        fit_of(tilting, 0.65, 0.113)
    flights = [airborne.flight_of(log, 2) for log in (tilting, yawing)]
    found = fitting.fit_flights(flights, 0.65, 0.113).airframe
    true = mjcf.describe(build(sheet_of("five_inch")[0]))
    assert found.peak_authority == pytest.approx(true.peak_authority, rel=0.1)


def test_logs_of_different_crafts_are_poor():
    light = replace(late := rows_of(sound(), np.s_[7000:]), accel=1.5 * late.accel)
    flights = [airborne.flight_of(log, 2) for log in (rows_of(sound(), np.s_[:9000]), light)]
    said = verdict.judge(fitting.fit_flights(flights, 0.65, 0.113), None)
    assert said.grade == "poor" and "thrusts differ" in str(said)


def test_excerpts_keep_the_air_and_drop_noise_trim_and_the_ground():
    time = np.arange(10_000) / 1000
    air, noise = (np.outer(np.sin(2 * np.pi * hz * time), [10, 20, 5]) for hz in (4, 110))
    cut = disturbances.excerpts(np.outer(time, [1, 1, 1]), time / 10, air + noise + 30, time > 3)
    rows = np.round(1000 * cut.setpoint[..., 0]).astype(int)
    assert rows.shape == (3, 500) and rows.min() > 3000
    assert cut.unexplained == pytest.approx(air[rows], abs=1)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(1, 4))
def test_excerpts_come_back_to_their_resolution(seed, count):
    values = np.random.default_rng(seed).normal(0, 300, (count, Excerpts.STEPS, 7))
    excerpts = Excerpts(values[..., :3], values[..., 3], values[..., 4:])
    back = fit_record.excerpts_of(excerpts.added_to("<mujoco></mujoco>"))
    error = np.dstack([back.setpoint, back.throttle, back.unexplained]) - values
    assert (abs(error) <= 0.501 * Excerpts.RESOLUTION).all()


def test_an_earlier_fit_is_rough_and_other_airframes_have_no_verdict():
    sheet = sheet_of("five_inch")[0]
    assert fit_record.verdict_of(build(sheet)) is fit_record.excerpts_of(build(sheet)) is None
    assert fit_record.verdict_of(mjcf.shipped("five_inch")) is None
    headless = build(sheet.model_copy(update={"inertia_kg_m2": (1.6e-3, 2.1e-3, 3.33e-3)}))
    for text in (headless, fit_record.with_text(build(sheet), "betaflight_header", "looptime:125")):
        assert fit_record.verdict_of(text).grade == "rough"


@pytest.mark.parametrize("name", ["verdict", "excerpts"])
def test_a_damaged_record_is_named(name):
    text = fit_record.with_text(mjcf.shipped("five_inch"), f"fit_{name}", "abcd")
    with pytest.raises(QuadError, match=f"fit_{name} is damaged"):
        getattr(fit_record, f"{name}_of")(text)
