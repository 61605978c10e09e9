"""The logs of the Crazyflie and of PX4."""

from functools import cache
from pathlib import Path

import log_writers as writers
import numpy as np
import pytest
from flown_logs import fit_of, fly, sheet_of
from hypothesis import given, settings
from hypothesis import strategies as st

from quad_mj import logs
from quad_mj.common.errors import QuadError
from quad_mj.logs.reading import read_motion
from quad_mj.sim.airframe import mjcf
from quad_mj.sim.airframe.sheet import build

TIME = np.arange(2001) / 1000
WAVES = np.sin(np.outer(TIME, [3, 4, 5, 6]) + np.arange(4))
FLIGHT = {
    "time": TIME,
    "gyro": 3 * WAVES[:, :3],
    "setpoint": 2 * WAVES[:, 1:],
    "accel": 10 + WAVES[:, 0],
    "motors": 0.55 + 0.45 * WAVES,
    "rpm": 20_000 + 9000 * WAVES,
    "voltage": 4 - TIME / 10,
}
COLUMNS = writers.crazyflie_columns(FLIGHT)
FOR_FIT = ("gyro", "accel", "motors")


def saved(data):
    Path("log00").write_bytes(data)
    return Path("log00")


def crazyflie(columns=COLUMNS, version=2):
    return writers.usd({"fixedFrequency": (TIME, columns)}, version)


def assert_flown(log, *signals):
    assert log.time[-1] == pytest.approx(2, abs=0.01)
    for name in signals:
        true = FLIGHT[name][np.round(1000 * log.time).astype(int)]
        rows = slice(-100 if name == "voltage" else -3)  # a slower signal ends a little sooner
        tolerance = 2e-4 * FLIGHT[name].max()
        assert getattr(log, name)[rows] == pytest.approx(true[rows], abs=tolerance), name


@pytest.mark.parametrize("version", [1, 2])
def test_a_crazyflie_log_is_read_in_si_units(version):
    log = read_motion(saved(crazyflie(version=version)))
    assert_flown(log, *FOR_FIT)
    assert (len(log.time), log.notes, log.lost_share, log.self_levelling) == (2001, (), 0, None)


def test_a_crazyflie_log_may_spread_other_variables_over_several_events():
    nose_up = np.array([1, -1, 1])
    rates = np.round(1000 * nose_up * FLIGHT["gyro"]).astype(int)
    rpm = FLIGHT["rpm"].astype(int)
    rpm[50, 2] = 65535
    fast = writers.named("stateEstimateZ.rate{}(h)", ("Roll", "Pitch", "Yaw"), rates)
    fast |= writers.named("motor.m{}_rpm(H)", "1234", rpm)
    fast |= writers.named("pwm.m{}_pwm(I)", "1234", (65535 * FLIGHT["motors"]).astype(int))
    fast |= writers.named("motor.m{}(I)", "1234", 0 * rpm)  # before the battery's compensation
    setpoints = nose_up * np.degrees(FLIGHT["setpoint"])
    fast |= writers.named("controller.{}Rate(f)", ("roll", "pitch", "yaw"), setpoints)
    events = {
        "estAcceleration": (TIME[::2], {"acc.z(f)": COLUMNS["acc.z(f)"][::2]}),
        "battery": (TIME[::100], {"pm.vbatMV(H)": np.arange(4000, 3799, -10)}),
        "never": (TIME[:0], {"id(B)": []}),
        "fixedFrequency": (TIME, fast),
    }
    path = saved(writers.usd(events))
    assert_flown(read_motion(path), *FOR_FIT, "rpm", "voltage")
    assert not read_motion(path).setpoint.size
    assert_flown(logs.read(path), "setpoint", "gyro")


def test_a_px4_log_is_turned_into_our_axes_and_the_escs_commands():
    log = read_motion(saved(writers.px4_since_1_14(FLIGHT | {"self_levelling": TIME > 1.2})))
    assert_flown(log, *FOR_FIT, "setpoint", "rpm", "voltage")
    assert log.self_levelling.tolist() == (log.time > 1.001).tolist()
    assert (len(log.time), log.notes, log.lost_share) == (1000, (), 0)


@pytest.mark.parametrize(
    ("bank", "low", "high"), [("PWM_AUX", 1080, 2000), ("UAVCAN_EC", 640, 8000)]
)
def test_px4s_idle_is_that_of_the_output_that_drives_the_motor(bank, low, high):
    parameters = {f"PWM_AUX_FUNC{pin}": 0 for pin in "1234"} | {
        "PWM_AUX_TIM0": 400,
        "DSHOT_MIN": 0.5,
    }
    for pin in range(1, 5):
        parameters |= {f"{bank}_FUNC{pin}": 100 + pin, f"{bank}_MIN{pin}": low}
        parameters[f"{bank}_MAX{pin}"] = high
    data = writers.px4_since_1_14(FLIGHT, thrust_model=0.0, idle=0.08, **parameters)
    assert_flown(read_motion(saved(data)), "motors")


@pytest.mark.parametrize(
    ("pulses", "parameters"),
    [
        ((1000, 1000), {}),
        ((1000, 1000), {"DSHOT_CONFIG": 600}),
        ((0, 1999), {"DSHOT_CONFIG": 600}),
        ((0, 8191), {"UAVCAN_ENABLE": 3}),
    ],
)
def test_an_older_px4_log_gives_the_outputs_that_move(pulses, parameters):
    log = read_motion(saved(writers.px4_before_1_14(FLIGHT, 4, pulses, **parameters)))
    assert_flown(log, *FOR_FIT, "setpoint")
    assert not log.self_levelling.any()


def test_the_samples_that_px4s_logger_skips_are_no_loss():
    polled = np.unique(np.arange(0, 2001, 2.8) // 2 * 2).astype(int)
    log = read_motion(saved(writers.px4_since_1_14(FLIGHT, polled)))
    assert log.lost_share == 0
    assert np.diff(log.time) == pytest.approx(0.002)
    assert_flown(log, *FOR_FIT)
    dropout = read_motion(saved(writers.px4_since_1_14(FLIGHT, polled[abs(polled - 900) > 200])))
    assert dropout.lost_share == pytest.approx(0.2, abs=0.01)


def test_a_craft_is_found_from_its_px4_log():
    flight, (sheet, arm) = fly("five_inch"), sheet_of("five_inch")
    px4_order = [1, 2, 3, 0]  # front right, rear left, front left, rear right
    flight = flight | {name: flight[name][:, px4_order] for name in ("motors", "rpm")}
    polled = np.unique(np.arange(0, len(flight["time"]), 3.5) // 2.5 * 2.5).astype(int)
    fit = fit_of(read_motion(saved(writers.px4_since_1_14(flight, polled))), sheet.mass_kg, arm)
    found, true = mjcf.describe(fit.mjcf()), mjcf.describe(build(sheet))
    assert found.rotor_pos == pytest.approx(true.rotor_pos[px4_order], abs=0.03 * arm)
    assert list(found.spin) == [true.spin[motor] for motor in px4_order]
    assert np.diag(found.inertia)[:2] == pytest.approx(np.diag(true.inertia)[:2], rel=0.05)
    assert (found.lag, found.lag_down) == (
        pytest.approx(true.lag, rel=0.05),
        pytest.approx(true.lag_down, rel=0.05),
    )
    assert found.hover_throttle == pytest.approx(true.hover_throttle, rel=0.01)
    assert found.delay == pytest.approx(true.delay, abs=0.001)


def test_a_default_px4_log_is_replayed_but_not_fitted():
    path = saved(writers.px4_since_1_14(FLIGHT, 100))
    with pytest.raises(QuadError, match=r"motors at 10 Hz.*SDLOG_PROFILE to 17"):
        read_motion(path)
    log = logs.read(path)
    assert_flown(log, "gyro", "setpoint")
    assert log.motors is None
    assert log.throttle.mean() == pytest.approx(FLIGHT["motors"].mean(), abs=0.02)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (lambda: crazyflie({"acc.z(f)": TIME}), r"gyro, motors.* list gyro.x .*config\.txt"),
        (lambda: b"\xbc\x03" + crazyflie()[2:], "version 3"),
        (lambda: crazyflie()[:60], "list of variables is damaged or cut off"),
        (lambda: crazyflie()[:-9] + b"\x01" + crazyflie()[-8:], "checksum fails"),
        (lambda: writers.px4_since_1_14(FLIGHT, CA_ROTOR_COUNT=6), "not a quadrotor"),
        (lambda: writers.px4_before_1_14(FLIGHT, MAV_TYPE=13), "MAV_TYPE is 13"),
        (lambda: writers.px4_before_1_14(FLIGHT)[:200], "header is damaged or cut off"),
        (lambda: b"ULog", "PX4 log"),
        (lambda: b"\xa3\x95\x80\x80\x59FMT\0BBnNZ", "ArduPilot.*CSV"),
        (lambda: b"FMT, 128, 89, FMT, BBnNZ, Type,Length,Name\n", "ArduPilot.*CSV"),
    ],
)
def test_a_log_that_cannot_be_fitted_says_why(write, cause):
    with pytest.raises(QuadError, match=cause):
        read_motion(saved(write()))


def test_a_crazyflie_log_without_setpoints_says_what_a_replay_needs():
    with pytest.raises(QuadError, match=r"controller\.rollRate"):
        logs.read(saved(crazyflie()))


@cache
def whole(form):
    data = crazyflie() if form == "usd" else writers.px4_since_1_14(FLIGHT)
    log = read_motion(saved(data))
    return data, log.gyro, log.motors


@pytest.mark.parametrize("form", ["usd", "ulog"])
@pytest.mark.parametrize("fault", ["cut", "dropped", "inserted", "overwritten", "zeroed"])
@settings(max_examples=6)
@given(seed=st.integers(0, 10_000))
def test_a_cut_or_damaged_log_gives_its_sound_rows(form, fault, seed):
    (data, gyro, motors), rng = whole(form), np.random.default_rng(seed)
    at, size = rng.integers(3000, len(data) - 3000), rng.integers(100, 1500)
    new = {"dropped": b"", "cut": b"", "zeroed": bytes(size)}.get(fault, rng.bytes(size))
    rest = b"" if fault == "cut" else data[at + size * (fault != "inserted") :]
    log = read_motion(saved(data[:at] + new + rest))
    rows = {tuple(row): n for n, row in enumerate(gyro)}
    assert log.motors == pytest.approx(motors[[rows[tuple(row)] for row in log.gyro]])
    # pyulog may take a false length of 64 kB at its word, and then waits for a sync message.
    least = at / len(data) - 0.02 if fault == "cut" else {"usd": 0.95, "ulog": 0.3}[form]
    assert len(log.time) > least * len(gyro)
