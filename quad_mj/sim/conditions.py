"""What a flight is flown under: the craft, its IMU and the world."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Annotated, Self

from pydantic import Field, model_validator

from quad_mj.common.checking import Section, Size, Spread
from quad_mj.sim.airframe.nominal import Airframe

ESTIMATE_KEYS = ("position_noise_m", "velocity_noise_m_s", "attitude_noise_deg", "estimate_delay_s")
FREE_FLIGHT_KEYS = (*ESTIMATE_KEYS, "rotor_drag_1_s")  # a pinned craft feels none of these


class Imu(Section):
    gyro_mean_deg_s: tuple[float, float, float]
    gyro_std_deg_s: tuple[Size, Size, Size]
    accelerometer_std_m_s2: Size


class World(Section):
    mass: Spread = 0
    inertia: Spread = 0
    cog_m: Annotated[float, Field(ge=0, le=0.2)] = 0
    rotor: Spread = 0
    lag: Spread = 0
    delay_s: Annotated[float, Field(ge=0, le=0.1)] = 0
    gyro_noise_deg_s: Size = 0
    gyro_bias_deg_s: Size = 0
    drag: Annotated[float, Field(ge=0, le=100)] = 0
    rotor_drag_1_s: Annotated[float, Field(ge=0, le=5)] = 0
    wind_m_s: Annotated[float, Field(ge=0, le=50)] = 0
    gust_m_s: Annotated[float, Field(ge=0, le=50)] = 0
    rotor_inertia: Annotated[float, Field(ge=0, le=9)] = 0
    battery: Annotated[float, Field(ge=0, le=0.5)] = 0
    vibration: Size = 0
    position_noise_m: Annotated[float, Field(ge=0, le=10)] = 0
    velocity_noise_m_s: Annotated[float, Field(ge=0, le=10)] = 0
    attitude_noise_deg: Annotated[float, Field(ge=0, le=30)] = 0
    estimate_delay_s: Annotated[float, Field(ge=0, le=0.2)] = 0

    def without(self, keys: Iterable[str]) -> Self:
        return self.model_copy(update=dict.fromkeys(keys, 0))

    @model_validator(mode="after")
    def _wind_needs_drag(self) -> Self:
        if (self.wind_m_s or self.gust_m_s) and not self.drag:
            raise ValueError("wind and gusts push through drag, so set world.drag above 0")
        return self


@dataclass(frozen=True)
class Conditions:
    """Which craft flies, with what sensors, in what world."""

    mjcf: str = field(repr=False)
    imu: Imu
    world: World
    threads: int = 1
    accelerometer: bool = False  # off, MuJoCo skips its sensor stage

    @property
    def airframe(self) -> Airframe:
        from quad_mj.sim.airframe import mjcf  # MuJoCo and numba are slow to import

        return mjcf.describe(self.mjcf)
