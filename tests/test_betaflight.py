"""Betaflight's controller against known answers, its tune from a log, and replays."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import make_conditions, quiet_conditions, simulator
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

import quad_mj
from quad_mj.common.errors import QuadError
from quad_mj.common.files import ASSETS
from quad_mj.control.betaflight import tune as betaflight_tune
from quad_mj.control.betaflight.controller import Betaflight, Mixer
from quad_mj.control.betaflight.tune import DEFAULT_GAINS, GAIN_NAMES, Options
from quad_mj.control.filters import Biquad, LowPass
from quad_mj.logs.fit import disturbances
from quad_mj.runs.run import Run
from quad_mj.sim import dynamics
from quad_mj.sim.airframe import fit_record, mjcf, sheet
from quad_mj.tasks.rate import firmware, margins, replay

FIVE_INCH = mjcf.describe(mjcf.shipped("five_inch"))
TIME = np.arange(600)[:, None] / 1000
PIDS = {"rollPID": "67,144,49", "pitchPID": "70,151,57", "yawPID": "60,140,0"}
FIRMWARE_4_2 = PIDS | {
    "d_min": "40,0,0",
    "feedforward_weight": "140,170,90",
    "ff_boost": "10",
    "dterm_filter_type": "1",
    "dterm_lowpass_hz": "100",
    "dterm_lowpass_dyn_hz": "0,350",
    "anti_gravity_gain": "3500",
    "motorOutput": "148,2047",
}


def props_in_sheet():
    values = yaml.safe_load((ASSETS / "sheets/five_inch.yaml").read_text())
    for rotor in values["rotors"]:
        rotor["spin"] = "cw" if rotor["spin"] == "ccw" else "ccw"
    return sheet.Sheet(**values)


def flown(gyro=0.0, setpoint=0.0, throttle=0.3, **changes):
    """The terms and the motors over `TIME`, from rates in deg/s and Betaflight's own throttle."""
    gains = [
        changes.pop(name, usual) for name, usual in zip(GAIN_NAMES, DEFAULT_GAINS, strict=True)
    ]
    controller = Betaflight(FIVE_INCH, gains, {"anti_gravity_gain": 0} | changes)
    controller.reset(1)
    gyro, setpoint = (np.radians(x + 0 * TIME * np.ones(3))[:, None] for x in (gyro, setpoint))
    rows = []
    for sample in zip(gyro, setpoint, 0.055 + 0.945 * throttle + 0 * TIME, strict=True):
        motors = controller(**dict(zip(controller.inputs, sample, strict=True)))
        rows.append(controller.signals() | {"motors": motors})
    return {name.removesuffix("_term"): np.vstack([row[name] for row in rows]) for name in rows[0]}


def test_a_steady_error_gives_the_firmwares_p_and_i():
    terms = flown(gyro=-10.0)
    assert terms["p"][-1] == pytest.approx([14.413, 15.054, 14.413], rel=1e-3)
    assert terms["i"][499] == pytest.approx([97.75, 102.64, 244.38], rel=1e-3)
    assert flown(gyro=-500.0)["i"][-1] == pytest.approx([400, 400, 320])


def test_d_opposes_the_gyros_slope_rises_in_fast_moves_and_falls_with_throttle():
    slow, fast = (flown(gyro=slope * TIME)["d"][-1] / slope for slope in (1, 20_000))
    assert slow == pytest.approx(-0.000529 * np.array([30, 34, 0]), rel=1e-3)
    assert fast == pytest.approx(-0.000529 * np.array([40, 46, 0]), rel=1e-3)
    assert flown(gyro=TIME, throttle=1)["d"][-1] == pytest.approx(0.35 * slow, rel=1e-3)


def test_f_follows_the_setpoints_slope_and_on_roll_and_pitch_its_curvature():
    terms = flown(setpoint=1000 * TIME**2, feedforward_jitter_factor=0)
    slope = terms["f"][-1] / (0.00013754 * np.array([120, 125, 120]))
    assert slope[2] == pytest.approx(2000 * TIME[-1, 0], rel=0.025)
    assert slope[:2] - slope[2] == pytest.approx(0.015 * 2000)
    assert flown(setpoint=TIME)["f"][-1, 2] == pytest.approx(0.00013754 * 120 / 8, rel=0.05)


def test_moving_sticks_stop_the_integral_on_roll_and_pitch_only():
    integral = flown(setpoint=5000 * TIME, gyro=5000 * TIME - 10)["i"]
    assert integral[300] - integral[100] == pytest.approx([0, 0, 97.75], abs=0.01)


def test_a_throttle_chop_speeds_the_integral_up():
    calm, chop = (
        flown(-5.0, throttle=0.6 - TIME / 2, anti_gravity_gain=x)["i"][-1] for x in (0, 80)
    )
    assert (chop[:2] > 1.1 * calm[:2]).all() and chop[2] == calm[2]


@pytest.mark.parametrize(
    ("axis", "signs"), [(0, [-1, -1, 1, 1]), (1, [1, -1, 1, -1]), (2, [-1, 1, 1, -1])]
)
def test_the_mixer_is_betaflights_with_props_out_and_air_mode(axis, signs):
    push = -2000 * np.eye(3)[axis]
    most = 0.4 if axis == 2 else 0.5
    mixed = (flown(gyro=push, throttle=0.0)["motors"][-1] - 0.055) / 0.945
    assert np.sign(mixed - mixed.mean()).tolist() == signs  # though the ground limits it
    mixed = (flown(gyro=push, throttle=0.3)["motors"][-1] - 0.055) / 0.945
    assert mixed == pytest.approx(most + most * np.array(signs))


def mixed(throttle, roll=0.0, ticks=1, **options):
    (mixer := Mixer(FIVE_INCH, 0.001, Options(**options))).reset(1)
    return [mixer(np.array([[throttle]]), np.array([[roll, 0, 0]]))[0] for _ in range(ticks)][-1]


@pytest.mark.parametrize(
    ("options", "throttle", "low", "high"),
    [  # Worked by hand from the firmware's formulas, for a roll demand of 0.1.
        ({"motor_output_limit": 80}, 0.5, 0.353, 0.502),
        ({"motor_output_limit": 80}, 1.0, 0.651, 0.8),
        ({"thrust_linear": 100, "idle": 0}, 0.5, 0.49247, 0.65743),
        ({"thrust_linear": 50, "idle": 0, "release": 2026.6}, 0.5, 0.39712, 0.60280),
        ({"thrust_linear": 100, "idle": 0, "release": 4.2}, 0.5, 0.15**0.5, 0.35**0.5),
        ({"dyn_idle_min_rpm": 30}, 0.5, 0.4, 0.6),
        ({"dyn_idle_min_rpm": 30}, 0.0, 0.055, 0.255),
        ({"vbat_sag_compensation": 100, "vbat_sag_cell_voltage": 435, "idle": 0}, 1, 2 / 3, 5 / 6),
        ({"vbat_sag_compensation": 100, "vbat_sag_cell_voltage": 340, "idle": 0}, 1, 0.8, 1),
    ],
)
def test_the_mixer_has_the_firmwares_range_and_curve(options, throttle, low, high):
    assert mixed(throttle, 0.1, **options) == pytest.approx([low, low, high, high], abs=1e-4)


@given(
    st.floats(0, 1),
    st.floats(-1, 1),
    st.fixed_dictionaries(
        {
            "thrust_linear": st.integers(0, 150),
            "vbat_sag_compensation": st.integers(0, 150),
            "motor_output_limit": st.integers(40, 100),
            "release": st.sampled_from([4.2, 4.5, 2026.6]),
        }
    ),
)
def test_the_motors_stay_between_idle_and_the_output_limit(throttle, roll, options):
    motors = mixed(throttle, roll, 3, **options)
    assert 0.055 - 1e-9 < motors.min() <= motors.max() < options["motor_output_limit"] / 100 + 1e-9


def test_sag_compensation_gives_the_range_back_as_the_load_pulls_the_battery_down():
    motors = mixed(0.7, ticks=300, vbat_sag_compensation=100, vbat_sag_cell_voltage=410, idle=0)
    hover = np.full(4, FIVE_INCH.hover_throttle)
    volts = 4.1 * dynamics.voltage(FIVE_INCH, motors) / dynamics.voltage(FIVE_INCH, hover)
    assert volts < 3.8 and motors[0] == pytest.approx(0.7 * (1 - (volts - 3.5) / 4.2), rel=1e-3)


def test_the_gain_margin_follows_the_mixers_gain():
    tuned = Run.find("rate/betaflight_tuned").controller()
    conditions = make_conditions("five_inch")
    limited, linearised = (
        margins.measure(Betaflight(FIVE_INCH, tuned.gains, options), conditions)["gain_margin"]
        for options in ({"motor_output_limit": 70}, {"thrust_linear": 100})
    )
    assert linearised < margins.measure(tuned, conditions)["gain_margin"] < limited


def test_from_2025_the_sticks_raise_d_whatever_d_max_gain_is():
    def rise(**options):
        moves = {"gyro": TIME, "setpoint": 2000 * TIME, "feedforward_jitter_factor": 0}
        return (flown(**moves, **options)["d"][-1, 0] / -0.000529 - 30) / 10

    assert rise() == pytest.approx(0.00008 * 37 * 0.2 / 35 * 2000, rel=0.01)
    assert rise(release=2025.12, d_max_gain=0) == pytest.approx(0.00008 * 20 / 35 * 2000, 0.01)


def test_yaws_feedforward_holds_and_a_transition_fades_it_near_the_centre():
    def term(slope=100, **options):
        return flown(setpoint=slope * TIME, feedforward_jitter_factor=0, **options)["f"][-1]

    assert term(feedforward_yaw_hold_gain=15) / term() == pytest.approx([1, 1, 2.5], rel=0.01)
    half_stick = 185 / TIME[-1, 0]
    faded = term(half_stick, feedforward_transition=100) / term(half_stick)
    assert faded == pytest.approx([0.5] * 3, rel=0.01)


def test_relax_by_the_gyro_hides_an_error_as_large_as_the_sticks_lag():
    lag = 1000 / (2 * np.pi * 15)
    for behind, counted in ((1.5 * lag, 0), (2 * lag + 5, 5)):
        integral = flown(1000 * TIME - behind, 1000 * TIME, iterm_relax_type=0)["i"][:, 0]
        assert integral[400] - integral[200] == pytest.approx(3.91 * counted, abs=0.01)


@given(st.floats(10, 300))
def test_the_biquad_is_a_butterworth_filter(cutoff_hz):
    (biquad := Biquad(FIVE_INCH, 0.001, 1)).reset(1)
    noise = np.random.default_rng(0).standard_normal(30)
    expected = signal.lfilter(*signal.butter(2, cutoff_hz, fs=1000), noise)
    assert [biquad(np.array([[x]]), cutoff_hz).item() for x in noise] == pytest.approx(expected)


@pytest.mark.parametrize("order", [1, 2, 3])
def test_a_low_pass_is_3_db_down_at_its_cutoff(order):
    (low_pass := LowPass(FIVE_INCH, 0.001, 1, order)).reset(1)
    wave = [low_pass(np.sin(2 * np.pi * 5 * t[None]), 5).item() for t in TIME]
    assert max(wave[-200:]) == pytest.approx(0.5**0.5, rel=0.025)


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


def made(conditions, tune="log", **changes):
    return firmware.Firmware(name="betaflight", tune=tune, set=changes).controller(None, conditions)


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


def write_log(seconds, header=(), more=()):
    """On the ground for half a second, and then rolling to and fro."""
    time = np.arange(0, seconds, 0.002)
    roll, throttle = 200 * np.sin(3 * time) * (time > np.pi / 3), 250 * (time > 0.5)
    names = "time,setpoint[0],setpoint[1],setpoint[2],setpoint[3],gyroADC[0],gyroADC[1],gyroADC[2]"
    usual = [1e6 * time, roll, 0, 0, throttle, roll, 0, 0]
    columns = dict(zip(names.split(","), usual, strict=True)) | dict(more)
    lines = [*(f'"{key}","{value}"' for key, value in dict(header).items()), ",".join(columns)]
    rows = np.column_stack(np.broadcast_arrays(*columns.values())).round()
    np.savetxt("log.csv", rows, "%d", ",", header="\n".join(lines), comments="")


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


def test_the_gyro_filter_delays_the_gyro_by_its_time_constant():
    values = yaml.safe_load((ASSETS / "sheets/nf1.yaml").read_text()) | {"gyro_filter_s": 0.003}
    Path("a.xml").write_text(sheet.build(sheet.Sheet(**values)))
    sim = simulator(quiet_conditions("a.xml"), pinned=True)
    for tick in range(60):
        sim.rate[:, 0] = tick
        sim.read_gyro()
    assert sim.gyro[0, 0] == pytest.approx(59 - 3)


def test_a_weak_battery_and_other_rotors_change_yaw_as_they_should():
    def yaw_rate(ticks, **world):
        sim = simulator(quiet_conditions("five_inch", world=world), 200, True, rotor_speed=0.3)
        sim.calm()
        for _ in range(ticks):
            sim.step([0.6, 0.1, 0.1, 0.6])
        return sim.rate[:, 2]

    by_rotors = yaw_rate(8, rotor_inertia=1) / yaw_rate(8)  # at first it is all their reaction
    assert (by_rotors.min(), by_rotors.max()) == pytest.approx((0.5, 2), abs=0.05)
    by_battery = yaw_rate(8, battery=0.2) / yaw_rate(8)
    assert (by_battery.min(), by_battery.max()) == pytest.approx((0.8**0.79, 1), abs=0.01)
