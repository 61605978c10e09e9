"""The cascade PID of the spiral study, and the architecture in which a policy sets its gains."""

from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np

from quad_mj.control.allocation import yaw_last
from quad_mj.control.classical import position_loop
from quad_mj.control.classical.pid import GainScheduling, Pid, by_term, gain_names
from quad_mj.control.classical.position_loop import Errors, PositionLoop
from quad_mj.control.inputs import Inputs
from quad_mj.control.policies.features import by_axis, compress
from quad_mj.sim.arrays import joined, norm
from quad_mj.sim.dynamics import throttle_for

POSITION_GAINS = gain_names("x y z", "kp ki kd")
ATTITUDE_GAINS = gain_names("roll pitch yaw", "kp kd")


def by_loop(gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The position loop's gains, and the attitude loop's."""
    return gains[..., : len(POSITION_GAINS)], gains[..., len(POSITION_GAINS) :]


@dataclass
class Cascade(Pid):
    """A position PID gives thrust and an attitude target; an attitude PD gives torque."""

    task: ClassVar[str] = "track"
    dt: ClassVar[float] = 0.002
    inputs: ClassVar[tuple[str, ...]] = position_loop.INPUTS
    gain_names: ClassVar[tuple[str, ...]] = POSITION_GAINS + ATTITUDE_GAINS
    gain_units: ClassVar[tuple[str, ...]] = (
        *("1/s²", "1/s³", "1/s") * 3,
        *("N m/rad", "N m s/rad") * 3,
    )

    feedforward: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        self.position_loop = PositionLoop(self.airframe, self.dt, self.feedforward)

    def control(self, inputs: Inputs, gains: np.ndarray) -> np.ndarray:
        position_gains, attitude_gains = by_loop(gains)
        errors = self.position_loop.errors(inputs, position_gains)
        self.position_loop.advance(errors)
        kp, kd = by_term(attitude_gains, 2)
        torque = kp * errors.attitude - kd * inputs.gyro
        speed = yaw_last(self.airframe, self.airframe.mass * errors.thrust, torque)
        return throttle_for(self.airframe, speed)


@dataclass
class CascadeScheduling(GainScheduling):
    """Gains should not depend on direction, so each axis is seen with its error positive."""

    task: ClassVar[str] = Cascade.task
    dt: ClassVar[float] = Cascade.dt

    published: bool = False  # the spiral study's observation instead
    knees: np.ndarray | None = None  # 15 sizes: with them, its values are seen as asinh(x / knee)

    @property
    def features(self) -> int:
        return 15 if self.published else 25

    def errors(self, inputs: Inputs) -> Errors:
        return cast(Cascade, self.pid).position_loop.errors(inputs, by_loop(self.gains)[0])

    def observe(self, inputs: Inputs) -> np.ndarray:
        errors = self.errors(inputs)
        if self.published:
            values = errors.published()
            return values if self.knees is None else np.arcsinh(values / np.asarray(self.knees))
        speed = np.log1p(5 * np.abs(errors.velocity))
        side, gyro = np.sign(errors.attitude), errors.gyro
        position = by_axis(
            np.log1p(20 * np.abs(errors.position)),
            speed,
            np.sign(errors.position * errors.velocity) * speed,
        )
        attitude = by_axis(
            10 * np.abs(errors.attitude),
            2 * np.abs(gyro),
            2 * side * gyro,
            2 * side * errors.rate,
            gyro * errors.rate / (gyro * gyro + 0.01),  # how far the turn lags the target's
        )
        return joined(position, compress(attitude), 2 * norm(errors.euler[:, :2])[:, None])
