"""A log's sticks, flown again by Betaflight with the log's own tune."""

from pathlib import Path

import numpy as np
import pytest
from conftest import make_conditions
from tunes import FIRMWARE_4_2, made, props_in_sheet, write_log

import quad_mj
from quad_mj.common.errors import QuadError
from quad_mj.sim.airframe import sheet
from quad_mj.tasks.rate import replay


def replayed(controller):
    words = {"airframe": "five_inch", "setpoints": "log.csv", "throttle": "pilot"}
    return quad_mj.evaluate(controller, **words, threads=1)


def test_default_gains_give_way_to_a_replayed_logs_tune():
    write_log(1, FIRMWARE_4_2)
    conditions = make_conditions("five_inch")
    for tune, p_roll in (("log", 67), ("defaults", 45)):
        (controller,) = replayed(made(conditions, tune)).controllers.values()
        assert controller.gains[0] == p_roll


def test_betaflight_replays_a_log_on_either_spins_and_so_does_its_tuned_rival():
    write_log(1.5, FIRMWARE_4_2)
    Path("in.xml").write_text(sheet.build(props_in_sheet()))
    props_out, props_in = (
        quad_mj.evaluate("rate/betaflight", baselines=True, airframe=x, setpoints="log.csv")
        for x in ("five_inch", Path("in.xml"))
    )
    for found in (lambda x: x.metrics, lambda x: x.beside["betaflight_tuned"]):
        assert found(props_in)["mae_deg_s"] == pytest.approx(found(props_out)["mae_deg_s"], 0.2)


def test_a_tune_that_is_not_modelled_is_not_replayed_but_other_controllers_are():
    write_log(1, FIRMWARE_4_2 | {"vbat_pid_gain": "1"})
    with pytest.raises(QuadError, match="vbat_pid_gain = 1"):
        replayed("rate/betaflight")
    (evaluation := replayed("rate/flight")).add_baselines()
    assert list(evaluation.controllers) == ["flight", "betaflight_tuned"]
    assert "vbat_pid_gain = 1" in evaluation.benchmark.notes[-1]


def test_a_replay_in_pieces_is_the_whole_flight(monkeypatch):
    write_log(4.5)
    controller = made(make_conditions("five_inch"))
    monkeypatch.setattr(replay, "PIECE_MS", 500)
    cut = (evaluation := replayed(controller)).flight
    monkeypatch.setattr(replay, "PIECE_MS", 5000)
    assert cut["setpoint"] == pytest.approx((whole := replayed(controller)).flight["setpoint"])
    assert evaluation.metrics["chatter"] == pytest.approx(whole.metrics["chatter"], rel=0.05)
    assert evaluation.metrics["mae_deg_s"] == pytest.approx(whole.metrics["mae_deg_s"], rel=0.2)
    assert np.abs((cut["quat"][1:] * cut["quat"][:-1]).sum(axis=1)).min() > 0.9999
    assert not cut["rate"][:500].any() and cut["rate"][510].all()
