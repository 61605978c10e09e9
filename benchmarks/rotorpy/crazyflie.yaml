# The Crazyflie 2, from the figures in rotorpy/vehicles/crazyflie_params.py
# of RotorPy 3.0.0 (Spencer Folk and others; MIT licence).
mass_kg: 0.03
arm_m: 0.043
inertia_kg_m2: [1.43e-5, 1.43e-5, 2.86e-5] # its yaw inertia of 2.89e-5 is more than a body can have
max_thrust_n: 0.14375
max_torque_n_m: 0.004875
max_rpm: 23873
motor_lag_s: 0.072
rotor_drag_1_s: 0.244
ideal: true
