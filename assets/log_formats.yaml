# Where each kind of flight log keeps each signal, and in what unit.

units: # that a heading may name, each with its size in SI. Messages suggest the first.
  time: {s: 1, sec: 1, seconds: 1, ms: 1.0e-3, us: 1.0e-6, μs: 1.0e-6}
  setpoint: &rates
    deg/s: &degree 0.017453292519943295
    °/s: *degree
    dps: *degree
    rad/s: 1
    0.1deg/s: 0.0017453292519943296
  gyro: *rates
  accel: {m/s2: 1, m/s²: 1, m/s^2: 1, m/s/s: 1, g: &g 9.81}
  motors: {"": 1, "%": 0.01}
  rpm: {"": 1, rpm: 1}
  voltage: {"": 1, v: 1, mv: 1.0e-3}

betaflight: # each signal's fields
  time: [time]
  setpoint: ["setpoint[0]", "setpoint[1]", "setpoint[2]"]
  throttle: ["setpoint[3]"]
  gyro: ["gyroADC[0]", "gyroADC[1]", "gyroADC[2]"]
  motors: ["motor[0]", "motor[1]", "motor[2]", "motor[3]"]
  fifth_motor: ["motor[4]"]
  rpm: ["eRPM[0]", "eRPM[1]", "eRPM[2]", "eRPM[3]"]
  accel: ["accSmooth[2]"]
  voltage: [vbatLatest]
  throttle_stick: ["rcCommand[3]"]
  modes: [flightModeFlags]

# A plain CSV: each signal's columns, and the headings that stand for each, as a pattern.
plain_commands:
  time: &time {time: time|t|timestamp}
  setpoint:
    roll: (?:setpoint_)?roll(?:_rate|_setpoint)?|p
    pitch: (?:setpoint_)?pitch(?:_rate|_setpoint)?|q
    yaw: (?:setpoint_)?yaw(?:_rate|_setpoint)?|r
  throttle: {throttle: throttle|collective}
  gyro: {gyro_roll: gyro_roll, gyro_pitch: gyro_pitch, gyro_yaw: gyro_yaw}
plain_flight:
  time: *time
  setpoint: # here a bare `roll` is as likely an angle, so a setpoint must say that it is one
    setpoint_roll: setpoint_roll|roll_setpoint
    setpoint_pitch: setpoint_pitch|pitch_setpoint
    setpoint_yaw: setpoint_yaw|yaw_setpoint
  gyro:
    gyro_roll: gyro_(?:roll|x)
    gyro_pitch: gyro_(?:pitch|y)
    gyro_yaw: gyro_(?:yaw|z)
  accel: {accel_z: "acc(?:el)?_z"}
  motors: {motor_1: "motor_?1", motor_2: "motor_?2", motor_3: "motor_?3", motor_4: "motor_?4"}
  rpm: {rpm_1: "rpm_?1", rpm_2: "rpm_?2", rpm_3: "rpm_?3", rpm_4: "rpm_?4"}
  voltage: {voltage: voltage|vbat}

# The variables that may give each signal. Each of `parts` takes the place of {}. `unit` is in SI,
# and `signs` turn the log's axes into ours.
crazyflie: # the best first. The pitch of its estimator and its controller is nose up.
  - {signal: gyro, name: "gyro.{}", parts: [x, y, z], unit: *degree}
  - {signal: gyro, name: "stateEstimateZ.rate{}", parts: [Roll, Pitch, Yaw], unit: 1.0e-3, signs: [1, -1, 1]}
  - {signal: setpoint, name: "controller.{}Rate", parts: [roll, pitch, yaw], unit: *degree, signs: [1, -1, 1]}
  - {signal: accel, name: acc.z, unit: *g}
  - {signal: motors, name: "pwm.m{}_pwm", parts: [1, 2, 3, 4], unit: &count 1.5259021896696422e-05} # 1/65535
  - {signal: motors, name: "motor.m{}", parts: [1, 2, 3, 4], unit: *count}
  - {signal: rpm, name: "rpm.m{}", parts: [1, 2, 3, 4]}
  - {signal: rpm, name: "motor.m{}_rpm", parts: [1, 2, 3, 4]}
  - {signal: voltage, name: pm.vbat}
  - {signal: voltage, name: pm.vbatMV, unit: 1.0e-3}
px4: # each is a topic and its field
  - {signal: gyro, name: "vehicle_angular_velocity.xyz[{}]", parts: [0, 1, 2], signs: [1, -1, -1]}
  - {signal: gyro, name: "sensor_combined.gyro_rad[{}]", parts: [0, 1, 2], signs: [1, -1, -1]}
  - {signal: accel, name: "sensor_combined.accelerometer_m_s2[2]", signs: -1}
  - {signal: accel, name: "vehicle_acceleration.xyz[2]", signs: -1}
  - {signal: setpoint, name: "vehicle_rates_setpoint.{}", parts: [roll, pitch, yaw], signs: [1, -1, -1]}
  - {signal: voltage, name: battery_status.voltage_v}
  - {signal: thrusts, name: "actuator_motors.control[{}]", parts: [0, 1, 2, 3]}
  - {signal: outputs, name: "actuator_outputs.output[{}]", parts: [0, 1, 2, 3]}
  - {signal: rpm, name: "esc_status.esc[{}].esc_rpm", parts: [0, 1, 2, 3]}
  - {signal: functions, name: "esc_status.esc[{}].actuator_function", parts: [0, 1, 2, 3]}
  - {signal: self_levelling, name: vehicle_control_mode.flag_control_attitude_enabled}
  - {signal: nav_state, name: vehicle_status.nav_state}
