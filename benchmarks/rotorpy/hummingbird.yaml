# The AscTec Hummingbird, from the figures in rotorpy/vehicles/hummingbird_params.py
# of RotorPy 3.0.0 (Spencer Folk and others; MIT licence).
mass_kg: 0.5
arm_m: 0.17
inertia_kg_m2: [3.65e-3, 3.68e-3, 7.03e-3]
max_thrust_n: 12.5325
max_torque_n_m: 0.306
max_rpm: 14324
motor_lag_s: 0.005
rotor_drag_1_s: 0.447
ideal: true
