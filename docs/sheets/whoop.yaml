# A made-up 32 g ducted whoop, props out.
mass_kg: 0.032
inertia_kg_m2: [1.1e-5, 1.3e-5, 2.2e-5]
rotors:
  - {position_m: [-0.0265, -0.0265], spin: ccw}
  - {position_m: [0.0265, -0.0265], spin: cw}
  - {position_m: [-0.0265, 0.0265], spin: cw}
  - {position_m: [0.0265, 0.0265], spin: ccw}
max_thrust_n: 0.28
max_torque_n_m: 0.0014
max_rpm: 60000
motor_lag_s: 0.02
ideal: true
