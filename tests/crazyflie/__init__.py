"""The files of `--layout crazyflie`, compiled with a stand-in for the firmware."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np
from scipy import signal
from scipy.spatial.transform import Rotation

HERE = Path(__file__).parent
HEADERS = ("autoconf", "controller", "controller_pid", "log", "supervisor")
FLAGS = ["-std=gnu11", "-Os", "-Wall", "-Wextra", "-Werror", "-Wdouble-promotion", "-Wshadow"]
DISABLE, ABS, VELOCITY = range(3)
STOPPED, OURS, FIRMWARE_PID, FAULT = range(4)
# The roll, pitch and yaw torques of M1 to M4, as the firmware's power distribution has them.
TORQUES = [[-1, -1, -1], [-1, 1, 1], [1, 1, -1], [1, -1, 1]]
GYRO_HZ, ACCEL_HZ = 80, 30  # its low-pass filters, of two poles

_STAMPED = [("timestamp", "u4"), ("value", "f4", 3)]
_MODES = [(axis, "i4") for axis in ("x", "y", "z", "roll", "pitch", "yaw", "quat")]
_STRUCTS = {
    "sensors": [("acc", "f4", 3), ("gyro", "f4", 3)],
    "state": [("attitude", _STAMPED), ("xyzw", "f4", 4), ("pos", _STAMPED), ("vel", _STAMPED)],
    "setpoint": [
        *[("attitude", _STAMPED), ("rate", _STAMPED), ("xyzw", "f4", 4), ("thrust", "f4")],
        *((name, _STAMPED) for name in ("pos", "vel", "acc", "jerk")),
        *[("velocity_body", "?"), ("mode", _MODES)],
    ],
    "may_run": "?",
    "pwm": ("u2", 4),
    "pid_heading": "f4",
}


def with_headers(folder):
    for name in HEADERS:
        Path(folder, f"{name}.h").write_text(f'#include "{HERE / "firmware.h"}"\n')
    return ["quad_crazyflie.c", "quad_controller.c", str(HERE / "firmware.c")]


def compiled(folder, *flags):
    command = [
        "cc",
        *FLAGS,
        *flags,
        "-fPIC",
        "-shared",
        *with_headers(folder),
        "-lm",
        "-o",
        "cf.so",
    ]
    subprocess.run(command, cwd=folder, check=True)
    return ctypes.CDLL(Path(folder, "cf.so").absolute())


class Firmware:
    """Just switched on, armed, and level at the origin. Its structs are live NumPy records."""

    def __init__(self, library):
        self.library = library
        for name, kind in _STRUCTS.items():
            kind = np.dtype(kind, align=True)
            memory = (ctypes.c_char * kind.itemsize).in_dll(library, name)
            ctypes.memset(memory, 0, kind.itemsize)
            setattr(self, name, np.ndarray((), kind, memory))
        self.may_run[...] = True
        self.sense()
        library.boot()

    @property
    def pilot(self):
        return ctypes.POINTER(ctypes.c_uint8).in_dll(self.library, "logged_pilot")[0]

    def sense(self, pos=0, vel=0, quat=(1, 0, 0, 0), gyro=0, accel=(0, 0, 9.81)):
        """From our units."""
        turn = Rotation.from_quat(quat, scalar_first=True)
        self.sensors["gyro"], self.sensors["acc"] = np.degrees(gyro), np.divide(accel, 9.81)
        self.state["attitude"]["value"] = turn.as_euler("xyz", degrees=True) * (1, -1, 1)
        self.state["xyzw"] = np.roll(quat, -1)
        self.state["pos"]["value"], self.state["vel"]["value"] = pos, vel

    def command(self, modes=None, **fields):
        """As the firmware's decoders do, from a setpoint of zeros. With nothing, it is a stop."""
        self.setpoint[...] = np.zeros((), self.setpoint.dtype)
        for axis, mode in (modes or {}).items():
            self.setpoint["mode"][axis] = mode
        for name, value in fields.items():
            field = self.setpoint[name]
            (field["value"] if field.dtype.names else field)[...] = value

    def go_to(self, pos, yaw_deg=0, **derivatives):
        modes = dict.fromkeys(("x", "y", "z", "yaw"), ABS)
        self.command(modes, pos=pos, attitude=(0, 0, yaw_deg), **derivatives)

    def run(self, loops):
        """The ratios of M1 to M4 after so many loops of 1 ms."""
        self.library.stabilize(loops)
        return self.pwm / 65535


class Flown:
    """The firmware as one craft's controller. At 100 Hz, `pilot(firmware, time, given)` commands."""

    task, dt, preview_s = "track", 0.002, ()
    inputs = ("pos", "vel", "quat", "gyro", "accel", "ref_pos", "ref_vel", "ref_acc", "ref_jerk")

    def __init__(self, library, airframe, pilot):
        self.library, self.pilot = library, pilot
        self.motors = [TORQUES.index(list(signs)) for signs in np.sign(airframe.wrench[1:].T)]
        self.filters = [signal.butter(2, hz, fs=1 / self.dt) for hz in (GYRO_HZ, ACCEL_HZ)]

    def reset(self, count):
        self.firmware, self.ticks = Firmware(self.library), 0
        at_rest = zip(self.filters, [(0, 0, 0), (0, 0, 9.81)], strict=True)
        self.kept = [np.outer(signal.lfilter_zi(*each), x) for each, x in at_rest]

    def __call__(self, **given):
        for k, name in enumerate(("gyro", "accel")):
            given[name], self.kept[k] = signal.lfilter(
                *self.filters[k], given[name], 0, self.kept[k]
            )
        given = {name: x[0] for name, x in given.items()}
        self.firmware.sense(**{name: given[name] for name in self.inputs[:5]})
        if self.ticks % 5 == 4:
            self.pilot(self.firmware, self.ticks * self.dt, given)
        self.ticks += 1
        return self.firmware.run(2)[None, self.motors]
