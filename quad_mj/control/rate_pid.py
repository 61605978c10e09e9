"""The rate PID, with fixed or scheduled gains."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from quad_mj.control.law import GainLaw, Sensors, axes, compress
from quad_mj.control.rate_published import error_scales, observe_errors, remember_errors
from quad_mj.kernel import kernel

STARTED, LAST_GYRO, SLOPE, INTEGRAL = 3, 4, 7, 10  # columns of the memory
THROTTLE_PER_UNIT = np.degrees(1) / 1000  # the gains take deg/s and give thousandths of throttle
SCHEDULE_RANGE = (0.1, 3.0)


@dataclass
class RatePid(GainLaw):
    """Derivative on the filtered gyro, an air-mode mixer, and no integration while saturated."""

    task: ClassVar[str] = "rate"
    dt: ClassVar[float] = 0.001
    actions: ClassVar[int] = 9
    memory_names: ClassVar[tuple[str, ...]] = (
        *axes("last_error"),
        "started",
        *axes("last_gyro"),
        *axes("slope"),
        *axes("integral"),
    )
    gain_names: ClassVar[tuple[str, ...]] = tuple(
        name for axis in ("roll", "pitch", "yaw") for name in axes(axis, ("kp", "ki", "kd"))
    )
    gain_units: ClassVar[tuple[str, ...]] = tuple(
        f"0.001 throttle per {unit}" for unit in ("deg/s", "deg", "deg/s²") * 3
    )

    derivative_filter_s: Any  # a tuner gives each craft its own
    published: bool = False

    @classmethod
    def around(cls, airframe: Any, gains: Any, filter_s: Any, hold: int = 1, **more: Any) -> Any:
        """A PID on these gains, which a policy may move within `SCHEDULE_RANGE` times them."""
        low, high = (factor * np.reshape(gains, (-1, 9))[0] for factor in SCHEDULE_RANGE)
        return cls(airframe, hold, gains, low, high, filter_s, **more)

    @property
    def features(self) -> int:
        return 6 if self.published else 9

    @property
    def follows_collective(self) -> bool:
        return True

    def reset(self, count: int) -> None:
        super().reset(count)
        self._scales = error_scales(self)
        self._smoothing = np.full(count, self.dt / (self.dt + np.asarray(self.derivative_filter_s)))

    def observe(self, sensors: Sensors) -> np.ndarray:
        observation = self._blank_observation()
        observe = observe_errors if self.published else _observe
        observe(sensors["gyro"], sensors["setpoint"], self.memory, self._scales, observation)
        return observation

    def throttle(self, sensors: Sensors) -> np.ndarray:
        gyro, setpoint = sensors["gyro"], sensors["setpoint"]
        throttle = np.empty((len(gyro), 4))
        _pid(
            gyro,
            setpoint,
            sensors["collective"],
            self.memory,
            self.command,
            self._smoothing,
            self.airframe.mixer_signs,
            self.dt,
            throttle,
        )
        remember_errors(gyro, setpoint, self.memory)
        return throttle


@kernel
def _observe(
    gyro: np.ndarray, setpoint: np.ndarray, memory: np.ndarray, scales: np.ndarray, out: np.ndarray
) -> None:
    """Gains should not depend on direction, so each axis is seen with its error positive."""
    for n in range(len(gyro)):
        for a in range(3):
            error = setpoint[n, a] - gyro[n, a]
            side = np.sign(error)
            out[n, 3 * a] = compress(8 * scales[a] * abs(error))
            out[n, 3 * a + 1] = side * 0.0006 * scales[3 + a] * memory[n, SLOPE + a]
            out[n, 3 * a + 2] = side * compress(20 * memory[n, INTEGRAL + a])


@kernel
def _pid(
    gyro: np.ndarray,
    setpoint: np.ndarray,
    collective: np.ndarray,
    memory: np.ndarray,
    gains: np.ndarray,
    smoothing: np.ndarray,
    signs: np.ndarray,
    dt: float,
    out: np.ndarray,
) -> None:
    for n in range(len(gyro)):
        out[n] = 0.0
        for a in range(3):
            slope = memory[n, STARTED] * (gyro[n, a] - memory[n, LAST_GYRO + a]) / dt
            memory[n, SLOPE + a] += smoothing[n] * (slope - memory[n, SLOPE + a])
            memory[n, LAST_GYRO + a] = gyro[n, a]
            error = setpoint[n, a] - gyro[n, a]
            demand = gains[n, 3 * a] * error - gains[n, 3 * a + 2] * memory[n, SLOPE + a]
            for i in range(4):
                out[n, i] += signs[i, a] * (THROTTLE_PER_UNIT * demand + memory[n, INTEGRAL + a])

        # Air mode: scale the differences to fit, then shift the base.
        low = min(out[n, 0], out[n, 1], out[n, 2], out[n, 3])
        high = max(out[n, 0], out[n, 1], out[n, 2], out[n, 3])
        fit = 1 / max(high - low, 1.0)
        base = min(max(collective[n], -low * fit), 1 - high * fit)
        for i in range(4):
            out[n, i] = min(base + fit * out[n, i], 1.0)

        # The integral is kept in throttle, so that a change of gain causes no jump.
        if fit == 1:
            for a in range(3):
                error = setpoint[n, a] - gyro[n, a]
                memory[n, INTEGRAL + a] += THROTTLE_PER_UNIT * gains[n, 3 * a + 1] * error * dt
