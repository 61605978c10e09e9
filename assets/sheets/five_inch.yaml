# A 6S five-inch with its props out, and its motors in Betaflight's order. It follows a real flight:
# test-logs/shortLog.BFL, from Ricardo Marques's betaflight-tuning-helper. The log does not tell the
# mass, the size or the yaw inertia, which are assumed, nor the sag at full throttle, which is typical.
mass_kg: 0.65
inertia_kg_m2: [1.7e-3, 2.2e-3, 3.6e-3]
rotors:
  - {position_m: [-0.08, -0.08], spin: ccw}
  - {position_m: [0.08, -0.08], spin: cw}
  - {position_m: [-0.08, 0.08], spin: cw}
  - {position_m: [0.08, 0.08], spin: ccw}
propeller_diameter_m: 0.13
max_thrust_n: 12.6
max_torque_n_m: 0.134
max_rpm: 32100
motor_lag_s: 0.026
motor_lag_down_s: 0.041
rotor_inertia_kg_m2: 4.6e-6
speed_curve: 0.79
battery_sag: 0.2
rotor_drag_1_s: 0 # the log does not tell it
delay_s: 0.005
gyro_noise_deg_s: 0.35
rough_air_deg_s2: [200, 350, 75] # what the rotors do not explain, in a median half second
