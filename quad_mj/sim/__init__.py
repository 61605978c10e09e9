"""The physics: rotor plugin, airframes, batched MuJoCo, IMU and disturbances."""

from quad_mj.sim.airframe.nominal import GRAVITY, Airframe, check_same_layout
from quad_mj.sim.conditions import ESTIMATE_KEYS, FREE_FLIGHT_KEYS, Conditions, Imu, World
from quad_mj.sim.crafts import Crafts
