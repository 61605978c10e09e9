"""Betaflight's tune, as it is read from a log's header or a fitted airframe."""

from pathlib import Path

import numpy as np
import pytest
from conftest import make_conditions
from tunes import FIRMWARE_4_2, PIDS, made, write_log

import quad_mj
from quad_mj.common.errors import QuadError
from quad_mj.common.files import ASSETS
from quad_mj.control.betaflight import tune as betaflight_tune
from quad_mj.control.betaflight.tune import DEFAULT_GAINS, Options
from quad_mj.logs.fit import disturbances
from quad_mj.sim.airframe import fit_record


def test_a_tune_is_read_under_the_names_of_each_firmware():
    old, options = betaflight_tune.gains_of(FIRMWARE_4_2), betaflight_tune.options_of(FIRMWARE_4_2)
    assert old.tolist() == [67, 144, 40, 49, 140, 70, 151, 57, 57, 170, 60, 140, 0, 0, 90, 10, 7]
    assert (options.dterm_lpf1_type, options.dterm_lpf1_dyn_min_hz) == (1, 0)
    assert (options.anti_gravity_gain, options.idle) == (80, pytest.approx(0.05, abs=1e-4))
    new = betaflight_tune.gains_of(PIDS | {"d_max": "55,0,0", "ff_weight": "1,2,3"})
    assert new[:10].tolist() == [67, 144, 49, 55, 1, 70, 151, 57, 57, 2]
    assert (betaflight_tune.gains_of({"rollPID": "67"}) == DEFAULT_GAINS).all()
    with pytest.raises(QuadError, match=r"header\.tpa_rate=400"):
        betaflight_tune.options_of({"tpa_rate": "400"})


def test_the_motors_range_and_each_releases_defaults_are_read_from_the_header():
    def read(revision, **lines):
        return betaflight_tune.options_of({"Firmware revision": f"Betaflight {revision}"} | lines)

    assert read("4.5.1", iterm_windup="85") == Options()
    assert read("2025.12.1", iterm_windup="60") == Options(
        release=2025.12, iterm_windup=60, feedforward_yaw_hold_gain=15
    )
    assert (read("2026.6.0").d_max_gain, read("2026.6.0", d_max_gain="9").d_max_gain) == (0, 9)
    for ends in ("188,1647", "1070,1800"):
        options = read("4.2.8", motorOutput=ends)
        assert options.motor_range() == pytest.approx((0.07, 0.8), abs=1e-3)


@pytest.mark.parametrize(
    ("header", "hz"),
    [({"gyro_lpf1_dyn_hz": "250,500"}, 406.25), ({"gyro_lowpass_dyn_hz": "200,500"}, 343.75)],
)
def test_a_header_without_the_gyro_filters_expo_gets_its_versions_curve(header, hz):
    assert disturbances.filter_cutoffs(header, throttle=0.5) == pytest.approx([hz])


@pytest.mark.parametrize(
    ("header", "command"),
    [
        ({"motor_pwm_protocol": "6"}, 1152 / 1999),
        ({"motorOutput": "158,1647"}, 1152 / 1999),
        ({"motor_pwm_protocol": "3", "motorOutput": "1070,2000"}, 0.2),
    ],
)
def test_the_header_tells_dshot_from_pwm(header, command):
    write_log(1, header, {f"motor[{n}]": 1200 for n in range(4)})
    assert quad_mj.logs.read(Path("log.csv")).motors == pytest.approx(command)


@pytest.mark.parametrize("release", ["4.2", "4.3"])
@pytest.mark.parametrize(("linear", "sag"), [(0, 0), (20, 0), (0, 60), (40, 100)])
def test_settings_that_an_older_header_omits_are_found_from_the_motors(release, linear, sag):
    rng, amount = np.random.default_rng(0), linear / 100
    throttle, roll, cell = rng.uniform((0.1, 0, 3.5), (0.6, 0.1, 4.1), (1000, 3)).T[..., None]
    if release == "4.2":
        grid, mixes = np.linspace(0, 1, 999), throttle + roll * [-1, -1, 1, 1]
        outputs = np.interp(mixes, amount * grid**2 + (1 - amount) * grid, grid)
    else:
        base = throttle / (1 + (amount - amount**2 / 2) * (1 - throttle) ** 2)
        outputs = (mixes := base + roll * [-1, -1, 1, 1]) * (1 + amount * (1 - mixes) ** 2)
    motors = 158 + 1889 * (1 - sag / 100 * (cell - 3.6).clip(0) / 4.2) * outputs
    header = {"Firmware revision": f"Betaflight {release}.0", "vbatcellvoltage": "330,360,430"}
    columns = {"setpoint[3]": 1000 * throttle[:, 0], "vbatLatest": 600 * cell[:, 0]}
    columns |= {f"motor[{n}]": motors[:, n] for n in range(4)}
    write_log(2, PIDS | header | {"motorOutput": "158,2047"}, columns)
    tune = betaflight_tune.options_of((log := quad_mj.logs.read(Path("log.csv"))).header)
    assert (tune.thrust_linear, tune.vbat_sag_compensation) == pytest.approx((linear, sag), abs=3)
    assert int(log.header.get("vbat_sag_cell_voltage", 0)) == pytest.approx(380 * bool(sag), abs=3)
    assert any("thrust_linear" in note for note in log.notes) == bool(linear or sag)


def fitted_airframe(header=FIRMWARE_4_2):
    lines = "&#10;".join(f"{key}:{value}" for key, value in header.items())
    custom = f'<custom><text name="{fit_record.HEADER_ELEMENT}" data="{lines}"/></custom></mujoco>'
    text = (ASSETS / "airframes/five_inch.xml").read_text().replace("</mujoco>", custom)
    (path := Path("fitted.xml")).write_text(text)
    return make_conditions(path)


def test_the_agent_takes_a_fitted_airframes_tune_and_the_users_changes():
    conditions = fitted_airframe()
    assert fit_record.header_of(conditions.mjcf) == FIRMWARE_4_2
    assert made(conditions).gains[0] == 67 and not made(conditions).takes_log_tune
    assert (made(conditions, "defaults").gains == DEFAULT_GAINS).all()
    changed = made(conditions, p_roll=61, tpa_rate=50)
    assert (changed.gains[0], changed.gains[1], changed.tune.tpa_rate) == (61, 144, 50)
    for key, cause in (("p_rol", "unknown key"), ("p_roll", "0 to 250"), ("tpa_rate", "100")):
        with pytest.raises(QuadError, match=cause):
            made(conditions, **{key: 300})


UNMODELLED = {
    "use_integrated_yaw": "1",
    "abs_control_gain": "10",
    "vbat_pid_gain": "1",
    "dterm_notch_hz": "260",
    "mixer_type": "DYNAMIC",
    "tpa_curve_type": "1",
    "tpa_low_always": "1",
}


def test_each_setting_that_is_not_modelled_is_named_and_only_3d_stops_a_fit():
    named = [f"{name} = {value}" for name, value in UNMODELLED.items()]
    assert sorted(betaflight_tune.unmodelled(UNMODELLED)) == sorted(named)
    betaflight_tune.check_fittable(UNMODELLED | {"features": "272958472"})
    for check in (betaflight_tune.check_fittable, betaflight_tune.check_modelled):
        with pytest.raises(QuadError, match="feature 3D"):
            check({"features": str(272958472 + 4096)})
    for firmware_name in ("Betaflight 3.4.0", "INAV 7.1.0"):
        with pytest.raises(QuadError, match=firmware_name):
            betaflight_tune.check_modelled({"Firmware revision": firmware_name})
    off = dict.fromkeys(UNMODELLED, "0") | {"mixer_type": "LEGACY", "use_integrated_yaw": "OFF"}
    for header in ({}, off, {"dterm_notch_hz": "260", "dterm_notch_cutoff": "0"}):
        betaflight_tune.check_modelled(header)


@pytest.mark.parametrize(
    "words", ["experiment=flight", "agent=betaflight", "agent=betaflight_tuned"]
)
def test_training_refuses_them_before_any_work(words):
    fitted_airframe(FIRMWARE_4_2 | {"use_integrated_yaw": "1"})
    with pytest.raises(QuadError, match="use_integrated_yaw = 1"):
        quad_mj.train(words, "airframe.mjcf=fitted.xml", out="run")
    assert not Path("run").exists()
