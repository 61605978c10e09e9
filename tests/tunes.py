"""Betaflight's headers, and the logs, crafts and controllers that tests make from them."""

import numpy as np
import yaml

from quad_mj.common.files import ASSETS
from quad_mj.sim.airframe import sheet
from quad_mj.tasks.rate import firmware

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


def made(conditions, tune="log", **changes):
    return firmware.Firmware(name="betaflight", tune=tune, set=changes).controller(None, conditions)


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
