# Firmwares' body axes and motor orders. `signs` lead from its axes to ours, `corners` are those of
# its motors, and `props_in` is its setting for front left cw, which is its default.

# From its `mixerQuadX` table, whose yaw column it negates unless `yaw_motors_reversed` is on, and
# its guide "Running with reversed motors".
betaflight:
  axes: x forward, y left, z up
  signs: [1, 1, 1]
  corners: [rear right, front right, rear left, front left]
  props_in: set yaw_motors_reversed = OFF
  props_out: set yaw_motors_reversed = ON
  notes: []

# From its generic quadcopter frame (`CA_ROTORn_PX`, `_PY` and `_KM`, which is positive for a
# counter-clockwise rotor) and `VehicleAngularVelocity`; its parameters `IMU_GYRO_RATEMAX` and
# `DSHOT_MIN`, and its `ActuatorMotors` message.
px4:
  axes: x forward, y right, z down
  signs: [1, -1, -1]
  corners: [front right, rear left, front left, rear right]
  props_in: CA_ROTOR0_KM and CA_ROTOR1_KM positive, CA_ROTOR2_KM and CA_ROTOR3_KM negative
  props_out: CA_ROTOR0_KM and CA_ROTOR1_KM negative, CA_ROTOR2_KM and CA_ROTOR3_KM positive
  notes:
    - "PX4's rate loop runs at 400 Hz by default: set IMU_GYRO_RATEMAX to the rate above."
    - "In actuator_motors 0 is idle, and less stops a motor. With THR_MDL_FAC = 0, send"
    - "  max(throttle - DSHOT_MIN, 0) / (1 - DSHOT_MIN), or NAN if all four throttles are 0."
