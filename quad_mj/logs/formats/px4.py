"""PX4's ULogs. Their axes are x forward, y right and z down."""

import io
import re
import struct
from collections.abc import Collection
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
from pyulog.core import ULog, ULogException

from quad_mj.common import QuadError
from quad_mj.logs.flight_log import FlightLog, Stream, joined, streams_in
from quad_mj.logs.formats.signals import FORMATS

FIRST_BYTES = b"ULog"
MAX_HEADER_BYTES, MAX_MESSAGE_BYTES = 2_000_000, 2**16
QUADROTOR, ACRO, FIRST_MOTOR = 2, 10, 101  # a MAV_TYPE, a nav_state, and an output's function
ADVICE = "set SDLOG_PROFILE to 17, which adds 'High rate' to the default topics, and fly again"


def read(path: Path, required: Collection[str]) -> FlightLog:
    settings = (ulog := _parsed(path)).initial_parameters
    records = [
        {f"{topic.name}.{name}": values for name, values in topic.data.items()}
        | {"time": topic.data["timestamp"] / 1e6}
        for topic in ulog.data_list
        if "timestamp" in topic.data
    ]
    # Of several topics, or instances such as banks of outputs, that is taken which changes most.
    streams = [*streams_in(records, "px4")][::-1]
    found = dict(sorted(streams, key=lambda x: (x[1].values[1:] != x[1].values[:-1]).sum()))
    thrusts, outputs, functions, modes = (
        found.pop(name, None) for name in ("thrusts", "outputs", "functions", "nav_state")
    )
    notes = ["Damaged places were skipped."] if ulog.file_corruption else []
    rotors = settings.get("CA_ROTOR_COUNT", 4) if thrusts else 4
    if (kind := settings.get("MAV_TYPE") or QUADROTOR) != QUADROTOR or rotors != 4:
        if "motors" in required:
            count = f", and CA_ROTOR_COUNT is {rotors}" * bool(thrusts)
            raise QuadError(f"it is not a quadrotor's log: MAV_TYPE is {kind}{count}")
    elif thrusts:
        found["motors"] = Stream(thrusts.time, _from_thrusts(thrusts.values, settings, notes))
    elif outputs:
        found["motors"] = Stream(outputs.time, _from_outputs(outputs.values, settings))
    if rpm := found.pop("rpm", None):
        motors = np.median(functions.values, axis=0) - FIRST_MOTOR if functions else np.arange(4)
        if sorted(motors) == [0, 1, 2, 3] and rpm.values.any():
            found["rpm"] = Stream(rpm.time, np.abs(rpm.values[:, np.argsort(motors)]))
    if modes:
        found.setdefault("self_levelling", Stream(modes.time, 1.0 * (modes.values != ACRO)))
    return joined(found, required, ADVICE, notes, has_checksum=False)


def _parsed(path: Path) -> ULog:
    with path.open("rb") as file, redirect_stdout(io.StringIO()):  # pyulog prints its warnings
        # Unpadded, a damaged header can send pyulog back from the file's end for ever.
        head = io.BytesIO(file.read(MAX_HEADER_BYTES) + bytes(MAX_MESSAGE_BYTES))
        file.seek(0)
        try:
            if ULog(head, parse_header_only=True).file_corruption:
                raise QuadError("it is a PX4 log whose header is damaged or cut off")
            return ULog(file, [source["name"].partition(".")[0] for source in FORMATS["px4"]])
        except (ULogException, RecursionError, struct.error) as error:
            raise QuadError(f"it is a PX4 log that cannot be read: {error}") from error


def _from_thrusts(thrusts: np.ndarray, settings: dict, notes: list[str]) -> np.ndarray:
    """The allocator asks for thrust = a u² + (1 - a) u, and u runs from idle. NaN stops a motor."""
    a = settings.get("THR_MDL_FAC", 0)
    with np.errstate(invalid="ignore"):
        u = (np.sqrt((1 - a) ** 2 + 4 * a * thrusts) - (1 - a)) / (2 * a) if a > 0 else thrusts
    ranges = [_output_range(settings, FIRST_MOTOR + motor) for motor in range(4)]
    if None in ranges:
        notes.append("No parameter gives the motors' idle: a command of 0 is taken for stopped.")
    idle, top = np.transpose([each or (0, 1) for each in ranges])
    return np.where(np.isnan(u), 0, idle + (top - idle) * u)


def _output_range(settings: dict, function: int) -> tuple[float, float] | None:
    """The lowest and highest command, from 0 to 1, of the output that has this function."""
    keys = (key for key, value in settings.items() if value == function)
    if not (output := next(filter(None, map(re.compile(r"(\w+)_FUNC(\d+)").match, keys)), None)):
        return None
    low, high = (settings.get(f"{output[1]}_{end}{output[2]}", 0) for end in ("MIN", "MAX"))
    if not output[1].startswith("PWM"):
        return low / max(high, 1), 1
    if any(settings.get(f"{output[1]}_TIM{timer}", 0) < -1 for timer in range(8)):  # DShot
        return settings.get("DSHOT_MIN", 0), 1
    return max(low / 1000 - 1, 0), min(high / 1000 - 1, 1) if high > 1000 else 1


def _from_outputs(outputs: np.ndarray, settings: dict) -> np.ndarray:
    """Before the allocator, the log has what was sent: over CAN, as DShot, or as PWM in µs."""
    if settings.get("UAVCAN_ENABLE") == 3:
        return outputs / 8191
    is_dshot = settings.get("DSHOT_CONFIG") and np.nanpercentile(outputs, 0.1) < 900
    return outputs / 1999 if is_dshot else outputs / 1000 - 1
