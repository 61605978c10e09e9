"""Logs of known crafts, flown in MuJoCo under a PID that works as a pilot's firmware does."""

from dataclasses import replace
from functools import cache

import numpy as np
from scipy import ndimage

from quad_mj.control.betaflight import controller as betaflight
from quad_mj.control.betaflight import tune as betaflight_tune
from quad_mj.control.jit import quick
from quad_mj.logs import FlightLog
from quad_mj.logs.fit import airborne, fitting
from quad_mj.sim import dynamics
from quad_mj.sim.airframe.sheet import Rotor, Sheet, build
from quad_mj.sim.conditions import Conditions, Imu, World
from quad_mj.sim.simulator import Simulator

DT, IDLE, LEVEL_GAIN = 0.001, 0.055, 5
KEYS = "mass_kg arm_m inertia_kg_m2 max_thrust_n max_torque_n_m max_rpm motor_lag_s motor_lag_down_s rotor_inertia_kg_m2 speed_curve battery_sag delay_s gyro_noise_deg_s rough_air_deg_s2"
# The bearing of each motor in degrees, the first motor's spin, and the sheet's values.
CRAFTS = {
    "whoop": ((225, 315, 135, 45), "ccw", (0.032, 0.033, (1.1e-5, 1.3e-5, 2.2e-5), 0.33, 1.5e-3, 60e3, 0.035, 0.06, 1.5e-8, 0.7, 0.25, 0.003, 2, 500)),
    "toothpick": ((315, 225, 135, 45), "cw", (0.12, 0.06, (1.2e-4, 1e-4, 2.1e-4), 2.2, 0.015, 42e3, 0.015, 0.022, 3e-7, 0.9, 0.15, 0.002, 3, 600)),
    "five_inch": ((225, 315, 135, 45), "ccw", (0.65, 0.113, (1.6e-3, 2.1e-3, 3.3e-3), 14, 0.17, 32e3, 0.026, 0.041, 4.5e-6, 0.79, 0.22, 0.005, 2, 400)),
    "cinewhoop": ((225, 315, 135, 45), "cw", (0.55, 0.075, (1.1e-3, 1.3e-3, 2e-3), 4.5, 0.04, 38e3, 0.02, 0.02, 1.2e-6, 1.0, 0.3, 0.007, 4, 300)),
    "long_range": ((315, 135, 45, 225), "ccw", (1.1, 0.16, (6e-3, 8.5e-3, 1.35e-2), 16, 0.26, 21e3, 0.045, 0.08, 2e-5, 0.75, 0.18, 0.004, 1, 200)),
    "lifter": ((0, 90, 180, 270), "cw", (2.8, 0.28, (0.05, 0.052, 0.095), 22, 0.5, 9e3, 0.07, 0.11, 1.3e-4, 0.85, 0.1, 0.009, 0.7, 100)),
}  # fmt: skip


def sheet_of(name):
    bearings, first_spin, numbers = CRAFTS[name]
    values = dict(zip(KEYS.split(), numbers, strict=True))
    arm, other_spin = values.pop("arm_m"), {"cw": "ccw", "ccw": "cw"}[first_spin]
    # Real logs show 0.25 to 0.45 as much rough air in yaw as in roll.
    values["rough_air_deg_s2"] = tuple(values["rough_air_deg_s2"] * np.array([1, 1, 0.45]))
    rotors = [
        Rotor(
            position_m=(arm * np.cos(np.radians(bearing)), arm * np.sin(np.radians(bearing))),
            spin=other_spin if (bearing - bearings[0]) % 180 else first_spin,
        )
        for bearing in bearings
    ]
    return Sheet(rotors=rotors, **values), arm


def sticks(rng, steps, columns, hold_s, smoothing_s):
    """Values in [-1, 1] that a thumb holds for a while, and then moves."""
    moves = np.cumsum(rng.random((steps, columns)) < DT / hold_s, axis=0)
    held = np.take_along_axis(rng.uniform(-1, 1, (steps, columns)), moves, axis=0)
    return ndimage.gaussian_filter1d(held, smoothing_s / DT, axis=0)


@cache
def fly(name, seconds=30, seed=0, stick=1.0, firmware=False, level_s=0):
    """The signals of a flight at 1 kHz in SI units, by the names of `FlightLog`.

    With `firmware`, Betaflight's controller flies it, and there is a header. For the first
    `level_s` the sticks set the tilt.
    """
    imu = Imu(gyro_mean_deg_s=(0, 0, 0), gyro_std_deg_s=(0, 0, 0), accelerometer_std_m_s2=0.5)
    conditions = Conditions(build(sheet_of(name)[0]), imu, World(), accelerometer=True)
    sim = Simulator(conditions, 1, DT, pinned=False)
    craft, rng, steps = sim.airframe, np.random.default_rng(seed), round(seconds / DT)
    sim.seed(seed)
    sim.reset(np.arange(1), craft.hover_speed)

    lag = craft.motor_lag
    reach = np.minimum(craft.authority * (0.02, 0.02, 0.05), np.radians((500, 500, 250)))
    setpoint = np.multiply(stick, reach) * sticks(rng, steps, 3, 0.5, 0.025) ** 3
    throttle = craft.hover_throttle * (1 + 0.6 * np.max(stick) * sticks(rng, steps, 1, 0.8, 0.06))
    # Rad/s² for a unit of the mix at hover; on yaw, mostly the rotors' reaction.
    gain = 4 * craft.authority * craft.speed_curve * craft.hover_speed**2 / craft.hover_throttle
    speeding = craft.speed_curve * craft.hover_speed / craft.hover_throttle / lag
    gain[2] += speeding * np.abs(craft.rotor_momentum[2]).sum() / craft.inertia[2, 2]
    p = 0.45 / (craft.delay + 0.012) / gain
    d = 0.6 * lag * p * (1, 1, 0)

    header = header_for(p, d) if firmware else {}
    controller = betaflight.Betaflight(craft, betaflight_tune.gains_of(header))
    controller.reset(1)
    control = quick(controller)

    rows, integral, smooth, slope = [], np.zeros(3), np.zeros(3), np.zeros(3)
    for step in range(steps):
        gyro = sim.gyro[0].copy()
        if step * DT < level_s:  # the sticks' reach becomes 45°
            w, x, y, z = sim.quat[0]
            tilt = 2 * np.array([y * z + w * x, w * y - x * z])
            setpoint[step, :2] = LEVEL_GAIN * (0.7 * setpoint[step, :2] / reach[:2] - tilt)
        slope += 0.45 * (0.35 * (gyro - smooth) / DT - slope)
        smooth += 0.35 * (gyro - smooth)
        integral = np.clip(integral + 3 * p * (setpoint[step] - gyro) * DT, -0.1, 0.1)
        mix = craft.mixer_signs @ (p * (setpoint[step] - gyro) + integral - d * slope)
        motors = np.clip(max(throttle[step, 0], 0.05 - mix.min()) + mix, 0.05, 1)
        if firmware:
            inputs = {"gyro": sim.gyro, "setpoint": setpoint[step, None]}
            motors = control(**inputs, collective=throttle[step])[0].copy()
        rpm = sim.rotor_speed[0] * craft.max_rpm
        sim.step(motors[None])
        rows.append((gyro, motors, rpm, sim.read_accelerometer()[0, 2]))
    sim.check()
    gyro, motors, rpm, accel = map(np.array, zip(*rows, strict=True))
    signals = {
        "time": DT * np.arange(steps),
        "setpoint": setpoint,
        "throttle": throttle[:, 0],
        "gyro": gyro,
        "motors": motors,
        "rpm": rpm,
        "accel": accel,
        "voltage": 16 * dynamics.voltage(craft, motors)[:, 0],
    }
    if firmware:
        signals["throttle"] = (throttle[:, 0] - IDLE) / (1 - IDLE)
        signals |= {"header": header, "self_levelling": signals["time"] < level_s}
    return signals


def header_for(p, d):
    """Betaflight's lines for these gains, which are in throttle for a rad/s."""
    p, d = np.radians(1000 * p) / betaflight.P_SCALE, np.radians(1000 * d) / betaflight.D_SCALE
    gains = np.clip([p, p, d], 0, 200).round().astype(int)
    header = {"Firmware revision": "Betaflight 4.5.1 (77d01ba3b) SECRETBOARD", "d_min": "0,0,0"}
    header["ff_weight"] = ",".join(map(str, 2 * gains[0]))
    pids = zip(betaflight_tune.AXES, gains.T, strict=True)
    return header | {f"{axis}PID": ",".join(map(str, terms)) for axis, terms in pids}


def with_losses(log, share, seed=0):
    """Whole groups of 32 frames are lost, as a slow card loses them."""
    kept = (np.random.default_rng(seed).random(len(log.time)) > share)[
        np.arange(len(log.time)) // 32
    ]
    rows = {key: x[kept] for key, x in vars(log).items() if isinstance(x, np.ndarray)}
    return replace(log, **rows | {"time": rows["time"] - rows["time"][0]}, lost_share=share)


def spoiled(name, fault, amount, seed=0, seconds=30):
    """A log of Betaflight's with one fault, and with rotor speeds only if the seed is even."""
    stick, level_s = amount if fault == "stick" else 1.0, amount if fault == "level" else 0
    log = FlightLog(**fly(name, seconds, seed, stick, True, level_s))
    log = replace(log, rpm=None if seed % 2 else log.rpm)
    if fault == "tilt":
        return replace(log, accel=log.accel * np.cos(np.radians(amount)))
    return with_losses(log, amount, seed) if fault == "loss" else log


def as_betaflight(flight, every=1, without=()):
    """The integers that Betaflight would log, by its names."""
    signals = {
        "setpoint": np.column_stack([np.degrees(flight["setpoint"]), 1000 * flight["throttle"]]),
        "gyroADC": np.degrees(flight["gyro"]),
        "motor": 48 + 1999 * flight["motors"],
        "eRPM": flight["rpm"] * 7 / 100,
    }
    table = {"time": 1e6 * (5 + flight["time"]), "vbatLatest": 100 * flight["voltage"]}
    table["accSmooth[2]"] = flight["accel"] / 9.81 * 2048
    table |= {f"{name}[{n}]": x for name, values in signals.items() for n, x in enumerate(values.T)}
    kept = {name: x for name, x in table.items() if not name.startswith(tuple(without))}
    return {name: np.round(x[::every]).astype(int) for name, x in kept.items()}


def fit_of(log, mass, arm):
    return fitting.fit_flights([airborne.flight_of(log)], mass, arm)
