# The spiral study's quadrotor. Mass, arm and inertia are the study's; the rotors are assumed.
mass_kg: 1.41
arm_m: 0.24
inertia_kg_m2: [0.05, 0.05, 0.1]
max_thrust_n: 9
max_torque_n_m: 0.18
max_rpm: 9000
motor_lag_s: 0.04
propeller_diameter_m: 0.254
ideal: true
