# Firmwares' body axes and motor orders. `signs` lead from its axes to ours, `corners` are those of
# its motors, and `props_in` is its setting for front left cw, which is its default. With C come
# its `files`, and `next` is printed. One with `inputs` is for free flight.

ours:
  axes: x forward, y left, z up
  signs: [1, 1, 1]

# From its `mixerQuadX` table, whose yaw column it negates unless `yaw_motors_reversed` is on, and
# its guide "Running with reversed motors".
betaflight:
  axes: x forward, y left, z up
  signs: [1, 1, 1]
  corners: [rear right, front right, rear left, front left]
  props_in: set yaw_motors_reversed = OFF
  props_out: set yaw_motors_reversed = ON
  notes: []
  files: [quad_betaflight.h, quad_betaflight.c]
  next: "Call quad_betaflight_step, which takes Betaflight's units: see docs/betaflight.md."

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
  files: []
  next: "Write the call into PX4 yourself: see docs/export.md."

# From its `powerDistributionForceTorque`, whose signs give each motor's place and spin, and its
# `sensorData_t`, `state_t` and `setpoint_t`.
crazyflie:
  axes: x forward, y left, z up
  signs: [1, 1, 1]
  corners: [front right, rear right, rear left, front left]
  props_in: M1 and M3 spin counter-clockwise, and M2 and M4 clockwise
  notes: ["A throttle is a PWM ratio, so the firmware's battery compensation must be off."]
  inputs: [pos, vel, quat, gyro, accel, ref_pos, ref_vel, ref_acc, ref_jerk, ref_yaw, ref_ahead]
  loop_s: 0.001
  leash_m: 0.5 # on each axis: the controller is shown no farther target
  heaviest_kg: 0.1 # a heavier craft with this firmware must be named
  files: [quad_crazyflie.c, Kbuild, Makefile, oot-config]
  next: "Build it with the firmware, and test it with the propellers off: see docs/crazyflie.md."
