"""What an export does with a bad sample. The C template and the ONNX graph carry this out.

The memory is the program's own, then the last throttles, then the number of bad samples in a row.
A sample is bad if an input passes its limit, or if a result is not finite. The throttles are then
held and the program's memory stays as it was. After `patience` such ticks the whole memory is
zeroed, which stops the motors: flying blind any longer could only do harm.
"""

from typing import Any

PATIENCE_S = 0.1
RESULT_LIMIT = 1e30
DEFAULT_LIMIT = 1e5  # positions, yaw and jerk
# Each is far beyond flight. The widest gyros read 70 rad/s, and accelerometers 200 g.
_LIMITS = {
    **dict.fromkeys(("gyro", "setpoint"), 100.0),
    **dict.fromkeys(("accel", "ref_acc"), 2000.0),
    **dict.fromkeys(("vel", "ref_vel"), 1000.0),
    **dict.fromkeys(("quat", "rotor_speed"), 2.0),
    "collective": 10.0,
}


def limits(program: Any) -> dict[str, float]:
    """The largest size of each input's entries."""
    return {name: _LIMITS.get(name, DEFAULT_LIMIT) for name in program.inputs}


def patience(program: Any) -> int:
    """In ticks."""
    return max(1, round(PATIENCE_S / program.dt))


def memory_size(program: Any) -> int:
    return len(program.memory) + 4 + 1
