# A 6S five-inch with its props out, and its motors in Betaflight's order. Its behaviour is that in
# shortLog.BFL, from Ricardo Marques's betaflight-tuning-helper. Mass and size are assumed.
mass_kg: 0.65
inertia_kg_m2: [2.1e-3, 2.3e-3, 3.9e-3]
rotors:
  - {position_m: [-0.08, -0.08], spin: ccw}
  - {position_m: [0.08, -0.08], spin: cw}
  - {position_m: [-0.08, 0.08], spin: cw}
  - {position_m: [0.08, 0.08], spin: ccw}
propeller_diameter_m: 0.13
max_thrust_n: 13
max_torque_n_m: 0.14
max_rpm: 32100
motor_lag_s: 0.026
motor_lag_down_s: 0.041
rotor_inertia_kg_m2: 5e-6
speed_curve: 0.79
battery_sag: 0.2
delay_s: 0.005
gyro_noise_deg_s: 1
rough_air_deg_s2: 100
