# GymFC's NF1: K_T 9.375e-7 at 2622 rad/s, and 0.0086 m of torque per thrust. The lag is assumed.
mass_kg: 0.391
inertia_kg_m2: [7.69e-4, 1.043e-3, 1.552e-3]
rotors:
  - {position_m: [0.0805, -0.07], spin: ccw}
  - {position_m: [-0.0805, -0.07], spin: cw}
  - {position_m: [-0.0805, 0.07], spin: ccw}
  - {position_m: [0.0805, 0.07], spin: cw}
max_thrust_n: 6.4452
max_torque_n_m: 0.055429
max_rpm: 25038
motor_lag_s: 0.04
ideal: true
