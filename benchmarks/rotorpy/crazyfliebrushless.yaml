# The Crazyflie Brushless, from the figures in rotorpy/vehicles/crazyfliebrushless_params.py
# of RotorPy 3.0.0 (Spencer Folk and others; MIT licence).
mass_kg: 0.044
arm_m: 0.043
inertia_kg_m2: [3.30e-5, 3.60e-5, 5.90e-5]
max_thrust_n: 0.389397
max_torque_n_m: 0.0074958
max_rpm: 29603
motor_lag_s: 0.05
rotor_drag_1_s: 0.755
ideal: true
