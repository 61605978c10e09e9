"""Betaflight's controller against known answers."""

import numpy as np
import pytest
from conftest import make_conditions
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from quad_mj.control.betaflight.controller import Betaflight, Mixer
from quad_mj.control.betaflight.tune import DEFAULT_GAINS, GAIN_NAMES, Options
from quad_mj.control.filters import Biquad, LowPass
from quad_mj.runs.run import Run
from quad_mj.sim import dynamics
from quad_mj.sim.airframe import mjcf
from quad_mj.tasks.rate import margins

FIVE_INCH = mjcf.describe(mjcf.shipped("five_inch"))
TIME = np.arange(600)[:, None] / 1000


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
