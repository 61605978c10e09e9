import json
from dataclasses import replace
from pathlib import Path

import blackbox_writer as writer
import numpy as np
import pandas as pd
import pytest
from flown_logs import CRAFTS, as_betaflight, fit_of, fly, sheet_of
from scipy import signal

from quad_mj.common.errors import QuadError
from quad_mj.logs import FlightLog
from quad_mj.logs.fit import airborne, disturbances, identification, verdict
from quad_mj.logs.reading import read_motion
from quad_mj.sim import dynamics
from quad_mj.sim.airframe import mjcf
from quad_mj.sim.airframe.sheet import build

SIZE = ("--mass-kg", 0.65, "--arm-m", 0.113)


def raw_log(flight, every=1, without=(), **header):
    Path("log.bbl").write_bytes(writer.flight(as_betaflight(flight, every, without), **header))
    return Path("log.bbl")


def fitted(name, log):
    """The true airframe, the one that the fit writes, and the fit."""
    sheet, arm = sheet_of(name)
    fit = fit_of(log, sheet.mass_kg, arm)
    return mjcf.describe(build(sheet)), mjcf.describe(fit.mjcf()), fit


def yaw_reaction(airframe):
    return airframe.rotor_momentum[2] / airframe.inertia[2, 2]


def assert_alike(found, true):
    assert found.spin == true.spin
    assert found.rotor_pos == pytest.approx(true.rotor_pos, abs=0.02 * true.rotor_pos.max())
    assert (found.lag, found.lag_down) == (
        pytest.approx(true.lag, rel=0.1),
        pytest.approx(true.lag_down, rel=0.1),
    )
    assert np.diag(found.inertia)[:2] == pytest.approx(np.diag(true.inertia)[:2], rel=0.1)
    assert yaw_reaction(found) == pytest.approx(yaw_reaction(true), rel=0.1)
    assert found.delay == pytest.approx(true.delay, abs=0.0015)
    assert found.hover_throttle == pytest.approx(true.hover_throttle, rel=0.02)


@pytest.mark.parametrize("name", CRAFTS)
def test_a_craft_is_found_from_its_closed_loop_log(name):
    true, found, fit = fitted(name, read_motion(raw_log(fly(name))))
    assert_alike(found, true)
    assert found.max_rpm == pytest.approx(true.max_rpm, rel=0.01)
    assert found.battery_sag == pytest.approx(true.battery_sag, abs=0.01)
    assert found.gyro_noise == pytest.approx(true.gyro_noise, rel=0.1)
    assert found.rough_air[:2] == pytest.approx(true.rough_air[:2], rel=0.15)
    roll_error = abs(found.inertia[0, 0] - true.inertia[0, 0])
    assert roll_error < 4 * fit.deviations["inertia_kg_m2"][0] < 0.3 * true.inertia[0, 0]


@pytest.mark.parametrize("without", [("eRPM",), ("vbat",)])
def test_a_slower_log_with_fewer_signals_will_do(without):
    true, found, _ = fitted("five_inch", read_motion(raw_log(fly("five_inch"), 2, without)))
    assert_alike(found, true)


def test_pieces_side_by_side_give_what_one_long_run_gives():
    airframe, motors = mjcf.describe(mjcf.shipped("five_inch")), fly("five_inch")["motors"][:2500]
    speeds = [dynamics.steady_speed(airframe, motors[:1])]
    for command in motors[:-1, None]:
        speeds.append(dynamics.next_speed(airframe, speeds[-1], command, 0.001))
    assert identification.rotor_speeds(airframe, motors, None) == pytest.approx(
        np.concatenate(speeds), abs=1e-4
    )


def on_the_ground(seconds, command=0.055):
    steps, rng = 1000 * seconds, np.random.default_rng(0)
    motors = np.broadcast_to(command, (steps, 4))
    return {
        "setpoint": np.zeros((steps, 3)),
        "throttle": np.zeros(steps),
        "gyro": rng.normal(0, 0.01, (steps, 3)),
        "motors": motors,
        "rpm": 32_000 * motors**0.79,
        "accel": rng.normal(9.81, 0.3, steps),
        "voltage": np.full(steps, 16.0),
    }


def joined(*parts):
    signals = {key: np.concatenate([part[key] for part in parts]) for key in on_the_ground(0)}
    return signals | {"time": np.arange(len(signals["gyro"])) / 1000}


def test_the_ground_impacts_and_missing_rows_are_left_out():
    signals = joined(on_the_ground(40), fly("five_inch"), on_the_ground(5))
    signals["gyro"][50_000:50_010] += 10
    kept = np.abs(signals["time"] - 60) > 0.04
    log = FlightLog(**{key: values[kept] for key, values in signals.items()})
    true, found, fit = fitted("five_inch", log)
    flying = fit.problem.flying
    assert not flying[[*range(40_000), 50_005, 60_000, *range(70_000, 74_999)]].any()
    assert flying.sum() > 27_500
    assert_alike(found, true)


def test_of_a_long_log_the_liveliest_stretch_is_used():
    log = FlightLog(**joined(on_the_ground(400), fly("five_inch"), on_the_ground(1)))
    motion = airborne.liveliest_motion(log)
    assert len(motion.time) == 1000 * airborne.MAX_SECONDS
    assert motion.time[0] < 400 and motion.time[-1] > 429


def test_the_firmware_gyro_filters_are_told_from_the_delay():
    flight, gain = fly("five_inch"), 1 / (1 + 1000 / (2 * np.pi * 80))
    filtered = signal.lfilter([gain], [1, gain - 1], flight["gyro"], axis=0)
    log = FlightLog(**flight | {"gyro": filtered}, header={"gyro_lpf1_static_hz": "80"})
    true, found, _ = fitted("five_inch", log)
    assert found.gyro_filter == pytest.approx(0.00199, abs=1e-5)
    assert found.delay == pytest.approx(true.delay, abs=0.001)
    assert found.gyro_noise == pytest.approx(true.gyro_noise, rel=0.1)


@pytest.mark.parametrize(
    ("header", "stages"),
    [
        ({}, []),
        (
            {"gyro_lowpass_hz": "300", "gyro_lowpass_dyn_hz": "0,400", "gyro_lowpass2_hz": "0"},
            [300],
        ),
        ({"gyro_lpf1_dyn_hz": "250,500", "gyro_lpf1_dyn_expo": "5"}, [406.25]),
        ({"gyro_lpf2_static_hz": "100", "gyro_lpf2_type": "2"}, [155.38] * 2),
    ],
)
def test_gyro_filters_are_read_by_their_old_and_new_names(header, stages):
    assert disturbances.filter_cutoffs(header, throttle=0.5) == pytest.approx(stages)


def test_fit_writes_an_airframe_with_the_tune_and_nothing_private(cli):
    tune = {"rollPID": '45,80,40"/><x a="&', "looptime": "125"}
    private = {"Craft name": "Secret", "gps_rescue_return_alt": 4321, "Log start datetime": "2031"}
    path = raw_log(fly("five_inch"), 2, **tune, **private)
    path.write_bytes(writer.header(writer.FIELDS) + path.read_bytes())
    printed = cli("fit", path, *SIZE, "--flight", 2, "--out", "out")

    summary, text = (
        json.loads(Path("out/fit.json").read_text()),
        mjcf.load(Path("out/airframe.xml")),
    )
    assert np.diag(mjcf.describe(text).inertia) == pytest.approx(summary["inertia_kg_m2"], rel=1e-4)
    assert summary["motor_lag_down_s"] == pytest.approx(0.041, rel=0.05)
    assert len(summary["r2_held_out"]) == 3 and min(summary["r2_held_out"][:2]) > 0.7
    lines = mjcf.parse(text).text("betaflight_header").data.splitlines()
    assert dict(line.split(":") for line in lines) == summary["header"]
    assert summary["header"].items() >= tune.items()
    everything = printed + text + json.dumps(summary["header"] | {"": summary["notes"]})
    assert not any(word in everything for word in ("Secret", "gps", "datetime"))
    assert "This is flight 2" in printed and "airframe.mjcf=out/airframe.xml" in printed
    assert {path.name for path in Path("out/figures").iterdir()} == {"turning.png", "rotors.png"}


def test_the_score_comes_from_a_fit_that_never_saw_its_blocks():
    log = FlightLog(**fly("five_inch"))
    is_held_out = (log.time // 4 % 2 == 1)[:, None]
    gyro = np.cumsum(np.diff(log.gyro, axis=0, prepend=0) * (1 + is_held_out), axis=0)
    real, predicted = (fit := fitted("five_inch", replace(log, gyro=gyro))[2]).held_out_acceleration
    real, predicted = real[fit.held_out, 0], predicted[fit.held_out, 0]
    assert real @ predicted / (predicted @ predicted) == pytest.approx(2, rel=0.2)


def plain_csv(flight, **changes):
    columns = {"Time (ms)": 1000 * flight["time"], "accel_z (g)": flight["accel"] / 9.81}
    columns |= {f"gyro_{axis}_rad_s": x for axis, x in zip("xyz", flight["gyro"].T, strict=True)}
    columns |= {f"motor_{n} (%)": 100 * x for n, x in enumerate(flight["motors"].T, 1)}
    pd.DataFrame(columns)[::2].to_csv("log.csv", index=False, float_format="%.7g", **changes)
    return Path("log.csv")


def test_a_plain_csv_with_no_setpoints_gives_a_rougher_fit_and_says_so():
    log = read_motion(plain_csv(fly("five_inch"), sep=";", decimal=","))
    true, found, fit = fitted("five_inch", log)
    assert found.spin == true.spin
    assert found.hover_throttle == pytest.approx(true.hover_throttle, rel=0.03)
    assert np.diag(found.inertia)[:2] == pytest.approx(np.diag(true.inertia)[:2], rel=0.2)
    assert found.motor_lag == pytest.approx(true.motor_lag, rel=0.25)
    judged = verdict.judge(fit, None)
    assert judged.grade == "rough" and "no setpoints" in str(judged)


def changed(**changes):
    flight = fly("five_inch")
    return flight | {key: change(flight[key]) for key, change in changes.items()}


@pytest.mark.parametrize(
    "fault",
    [
        {"rpm": lambda rpm: rpm * (1, 1, 0, 1), "voltage": lambda volts: volts % 0.1},
        {"rpm": lambda rpm: np.where(np.arange(len(rpm))[:, None] % 500, rpm, 300_000)},
    ],
)
def test_faulty_telemetry_does_not_spoil_the_fit(fault):
    true, found, _ = fitted("five_inch", FlightLog(**changed(**fault)))
    assert_alike(found, true)


def shortened(rows):
    return {key: values[rows] for key, values in fly("five_inch").items()}


@pytest.mark.parametrize(
    ("signals", "cause"),
    [
        (lambda: joined(on_the_ground(30, fly("five_inch")["motors"])), "on the bench"),
        (lambda: fly("five_inch", 12, stick=0), "hardly moves in roll, pitch, yaw"),
        (
            lambda: fly("five_inch", 12, stick=0) | {"setpoint": np.empty((12_000, 0))},
            "hardly moves",
        ),
        (lambda: changed(gyro=lambda gyro: gyro * (1, 1, 0.02)), "hardly moves in yaw"),
        (lambda: shortened(np.s_[::10]), "at 100 Hz it is too slow"),
        (lambda: shortened(np.s_[:5000]), "lasts only 5.0 s"),
        (lambda: joined(on_the_ground(20), shortened(np.s_[:5000])), "in the air for only"),
        (lambda: changed(gyro=lambda gyro: gyro[::-1]), "does not follow|unknown"),
        (lambda: changed(motors=lambda motors: 0 * motors + 0.3), "does not follow"),
    ],
)
def test_a_log_that_cannot_identify_the_craft_is_refused_with_advice(signals, cause):
    with pytest.raises(QuadError, match=f"({cause}).*Fly for about a minute"):
        fit_of(FlightLog(**signals()), 0.65, 0.113)


def test_bad_input_is_named_and_leaves_no_folder(refused):
    def refusal(path, *size):
        return refused("fit", path, *(size or SIZE), "--out", "out")

    assert "negate y and z" in refusal(plain_csv(changed(accel=np.negative)))
    assert "0 is stopped and 1 is full" in refusal(plain_csv(changed(motors=lambda x: 2000 * x)))
    assert "gyroADC[0]" in refusal(raw_log(shortened(np.s_[:99]), without=["gyro"]))
    assert "grams" in refusal("log.bbl", "--mass-kg", 650, "--arm-m", 0.113)
    assert "millimetres" in refusal("log.bbl", "--mass-kg", 0.65, "--arm-m", 113)
    assert "cannot read" in refusal("absent.bbl")
    assert not Path("out").exists()
