"""Whether a flight is flown as a study flew it, so that the study's figures apply."""

from quad_mj.common.files import read_preset
from quad_mj.sim.airframe import mjcf
from quad_mj.sim.conditions import Conditions, Imu, World


def is_stock(conditions: Conditions, airframe: str) -> bool:
    as_published = conditions.world == World() and conditions.imu == Imu(
        **read_preset("imu", "study")
    )
    return as_published and conditions.mjcf == mjcf.shipped(airframe)
