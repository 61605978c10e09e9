# A made-up 2.8 kg lifter on a "+" frame.
mass_kg: 2.8
inertia_kg_m2: [0.055, 0.06, 0.105]
rotors:
  - {position_m: [0.32, 0], spin: cw}
  - {position_m: [0, -0.32], spin: ccw}
  - {position_m: [-0.32, 0], spin: cw}
  - {position_m: [0, 0.32], spin: ccw}
max_thrust_n: 19
max_torque_n_m: 0.42
max_rpm: 7200
motor_lag_s: 0.08
ideal: true
