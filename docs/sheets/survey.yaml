# A made-up 1.6 kg survey craft with slow 12-inch rotors.
mass_kg: 1.6
arm_m: 0.275
inertia_kg_m2: [0.024, 0.027, 0.047]
max_thrust_n: 10.5
max_torque_n_m: 0.17
max_rpm: 7800
motor_lag_s: 0.09
ideal: true
