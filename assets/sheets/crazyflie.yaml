# The Crazyflie 2 as in gym-pybullet-drones: thrust to weight 2.25, and 0.0251 m of torque per
# thrust. The lag is as in learning-to-fly.
mass_kg: 0.027
arm_m: 0.0397
inertia_kg_m2: [1.4e-5, 1.4e-5, 2.17e-5]
max_thrust_n: 0.14899
max_torque_n_m: 0.0037396
max_rpm: 21700
motor_lag_s: 0.15
ideal: true
