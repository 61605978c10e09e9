"""Rounds of fly, fit, export and paste, on simulated crafts that have what a fit does not model.

Run as `python -m benchmarks.tuning_rounds [CRAFT …]`. Each craft flies free, in a gusty wind, with
a bent frame and prop wash. Its error is taken on flights that no log holds.
"""

import contextlib
import io
import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import yaml
from scipy import signal
from scipy.spatial.transform import Rotation

from quad_mj.analysis import metrics
from quad_mj.commands.main import main
from quad_mj.common.files import ASSETS
from quad_mj.control.betaflight.controller import with_tune
from quad_mj.control.betaflight.tune import TypedGains
from quad_mj.control.jit import quick
from quad_mj.runs.run import Run
from quad_mj.sim.airframe import sheet
from quad_mj.sim.conditions import Conditions, World
from quad_mj.sim.dynamics import effectiveness, voltage
from quad_mj.sim.simulator import Simulator
from quad_mj.tasks.rate import pilot

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import blackbox_writer

DT, ROUNDS, LOGGED_STRETCHES, SCORED_FLIGHTS, SCORED_STRETCHES = 0.001, 3, 30, 32, 4
CRAFTS = {
    "five_inch": yaml.safe_load((ASSETS / "sheets" / "five_inch.yaml").read_text()),
    "cinewhoop": {"mass_kg": 0.45, "arm_m": 0.075, "propeller_diameter_m": 0.076}
    | {"motor_kv": 3600, "cells": 4},
    "seven_inch": {"mass_kg": 1.1, "arm_m": 0.15, "propeller_diameter_m": 0.178}
    | {"motor_kv": 1300, "cells": 6},
}
WIND = World(drag=0.2, wind_m_s=8, gust_m_s=3)
# Torques are in throttle: the mix that would cancel each at hover.
BENT = np.array([0.012, -0.02, 0.015])  # it grows with the thrust
WEATHERVANE = np.array([0.001, 0.001, 0.0005])  # for each m/s of wind across the craft
WASH_HZ, WASH_S, GUSTS_HZ = (8, 40), 0.5, (0.3, 5)  # prop wash comes as thrust returns after a fall
# Of prop wash and of gusts. In real logs, as in the first, most unexplained torque is slow.
AIRS = {"gusty": (0.01, 0.006), "washy": (0.02, 0.001)}
BY_AXIS = np.array([1, 1, 0.25])


def craft_of(name: str) -> Conditions:
    mjcf = sheet.build(sheet.Sheet(**CRAFTS[name] | {"rough_air_deg_s2": 0}))
    imu = Run.find("rate/flight").conditions.imu
    return Conditions(mjcf, imu, WIND, accelerometer=True)


def flown(
    craft: Conditions, kind: str, header: dict[str, str], count: int, stretches: int, seed: int
) -> dict[str, np.ndarray]:
    """Signals of (time, count, …). Each flight is several of the made-up pilot's, end to end."""
    rng, airframe = np.random.default_rng(seed), craft.airframe
    sticks = pilot.draw(rng, count * stretches, airframe)
    fade = np.linspace(pilot.FLIGHT_MS / pilot.FADE_IN_MS, 0, pilot.FLIGHT_MS).clip(max=1)
    hover = airframe.hover_throttle
    order = rng.permutation(count * stretches)  # or every fourth would be a flip
    setpoint = (sticks.setpoint[order] * fade[:, None]).reshape(count, -1, 3).swapaxes(0, 1)
    collective = (hover + (sticks[order].collective - hover) * fade).reshape(count, -1).T
    recent = signal.lfilter([DT / WASH_S], [1, DT / WASH_S - 1], collective - hover, axis=0)
    in_wash = (-4 * recent / hover).clip(0, 1) * (collective / hover).clip(0, 1)
    wash, gusts = AIRS[kind]
    air = wash * in_wash[..., None] * _noise(rng, setpoint.shape, WASH_HZ)
    air += gusts * _noise(rng, setpoint.shape, GUSTS_HZ)
    torque_of_mix = np.diag(airframe.inertia) * effectiveness(airframe)[0]

    sim, controller = (
        Simulator(craft, count, DT, pinned=False),
        with_tune(airframe, header),
    )
    sim.seed(seed)
    sim.reset(np.arange(count), airframe.hover_speed)
    controller.reset(count)
    control, rows = quick(controller), []
    for tick, (wanted, throttle) in enumerate(zip(setpoint, collective, strict=True)):
        if tick % 10 == 0:
            attitude = Rotation.from_quat(sim.quat, scalar_first=True)
            across = np.roll(attitude.inv().apply(sim.turbulence.wind), 1, axis=1)
        thrust = (sim.rotor_speed**2).mean(axis=1, keepdims=True) / airframe.hover_speed**2
        mix = BENT * thrust + WEATHERVANE * across + BY_AXIS * air[tick]
        sim.turbulence.torque[:] = torque_of_mix * mix
        sim.vel[:] *= 1 - DT  # a pilot does not let it fall for a minute
        seen = sim.gyro.copy(), sim.rate + sim.crafts.gyro_bias, sim.rotor_speed * airframe.max_rpm
        motors = control(gyro=seen[0], setpoint=wanted, collective=throttle).clip(0, 1)
        sim.step(motors)
        rows.append((*seen, motors, sim.read_accelerometer()[:, 2]))
    sim.check()
    names = "gyro", "rate", "rpm", "motors", "accel"
    signals = dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))
    return signals | {"setpoint": setpoint, "collective": collective}


def _noise(
    rng: np.random.Generator, shape: tuple[int, ...], band_hz: tuple[float, float]
) -> np.ndarray:
    band_pass = signal.butter(1, band_hz, "bandpass", fs=1 / DT, output="sos")
    noise = signal.sosfilt(band_pass, rng.standard_normal(shape), axis=0)
    return noise / noise.std()


def log_of(craft: Conditions, kind: str, header: dict[str, str], seed: int) -> bytes:
    flight = {
        key: x[:, 0] for key, x in flown(craft, kind, header, 1, LOGGED_STRETCHES, seed).items()
    }
    throttle = (flight["collective"] - pilot.IDLE) / (1 - pilot.IDLE)
    columns = {
        "setpoint": np.column_stack([np.degrees(flight["setpoint"]), 1000 * throttle]),
        "gyroADC": np.degrees(flight["gyro"]),
        "motor": 48 + 1999 * flight["motors"],
        "eRPM": flight["rpm"] * 7 / 100,
    }
    table = {"time": 1e6 * DT * np.arange(len(throttle))}
    table["vbatLatest"] = 1600 * voltage(craft.airframe, flight["motors"])[:, 0]
    table["accSmooth[2]"] = flight["accel"] / 9.81 * 2048
    table |= {f"{name}[{n}]": x for name, each in columns.items() for n, x in enumerate(each.T)}
    return blackbox_writer.flight(
        {key: x.round().astype(int) for key, x in table.items()}, **header
    )


def next_round(
    craft: Conditions, kind: str, header: dict[str, str], seed: int
) -> tuple[dict[str, str], str]:
    """The header after pasting whatever the commands give, and the fit's grade."""
    mass, arm = craft.airframe.mass, np.linalg.norm(craft.airframe.rotor_pos[0, :2])
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("log.bbl").write_bytes(log_of(craft, kind, header, seed))
        with contextlib.redirect_stdout(printed := io.StringIO()):
            main(f"fit log.bbl --mass-kg {mass} --arm-m {arm} --out fit".split())
            main(["export", "fit", "--format", "betaflight-cli"])
        grade = json.loads(Path("fit/fit.json").read_text())["verdict"]
    if pasted := re.findall(r"^set \w+ = (\d+)$", printed.getvalue(), re.MULTILINE):
        header = TypedGains(header).header_with(np.array(pasted, int))
    return header, grade


def rounds(name: str, kind: str) -> None:
    craft, grade, first = craft_of(name), "", None
    header = TypedGains({"Firmware revision": "Betaflight 2025.12.1"}).header
    header |= {"gyro_lpf1_static_hz": "0", "gyro_lpf1_dyn_hz": "0,0", "gyro_lpf2_static_hz": "0"}
    for number in range(ROUNDS + 1):
        if number:
            header, grade = next_round(craft, kind, header, seed=number)
        flight = flown(craft, kind, header, SCORED_FLIGHTS, SCORED_STRETCHES, seed=0)
        error = np.degrees(abs(flight["rate"] - flight["setpoint"]).mean())
        first, chatter = first or error, metrics.chatter(flight["motors"]).mean()
        gains = " ".join(f"{x:.0f}" for x in TypedGains(header).flown)
        label = f"{name:10} {kind} round {number} {grade:5}"
        figures = f"{error:5.2f} deg/s ({error / first - 1:+6.1%})  chatter {chatter:.4f}"
        print(label, figures, f" gains {gains}", flush=True)


if __name__ == "__main__":
    for air_name in AIRS:
        for craft_name in sys.argv[1:] or CRAFTS:
            rounds(craft_name, air_name)
