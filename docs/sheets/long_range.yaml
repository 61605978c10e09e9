# A made-up 7-inch stretched X, from its parts. The camera puts its centre of mass forward.
parts:
  - {name: frame, mass_kg: 0.17, box_m: [0.22, 0.18, 0.005]}
  - {name: battery, mass_kg: 0.42, box_m: [0.075, 0.045, 0.065], position_m: [0, 0, 0.04]}
  - {name: camera, mass_kg: 0.12, box_m: [0.03, 0.07, 0.05], position_m: [0.07, 0, 0.035]}
  - {mass_kg: 0.055, cylinder_m: [0.034, 0.02], position_m: [0.125, -0.1, 0.012]}
  - {mass_kg: 0.055, cylinder_m: [0.034, 0.02], position_m: [-0.125, -0.1, 0.012]}
  - {mass_kg: 0.055, cylinder_m: [0.034, 0.02], position_m: [-0.125, 0.1, 0.012]}
  - {mass_kg: 0.055, cylinder_m: [0.034, 0.02], position_m: [0.125, 0.1, 0.012]}
rotors:
  - {position_m: [0.125, -0.1, 0.025], spin: ccw}
  - {position_m: [-0.125, -0.1, 0.025], spin: cw}
  - {position_m: [-0.125, 0.1, 0.025], spin: ccw}
  - {position_m: [0.125, 0.1, 0.025], spin: cw}
max_thrust_n: 15
max_torque_n_m: 0.21
max_rpm: 23000
motor_lag_s: 0.045
ideal: true
