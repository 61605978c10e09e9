"""The physics: rotor plugin, airframes, batched MuJoCo, IMU and disturbances."""
