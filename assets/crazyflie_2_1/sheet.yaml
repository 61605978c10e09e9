# The craft of `--layout crazyflie`: a Crazyflie 2.1 with 3 g of positioning deck. The mass, the arm,
# 0.007 m of torque per thrust and the gyro's filter are those in Bitcraze's firmware. The thrust, the
# curve and the sag fit the table of thrust and voltage in its motors.c. The lag and the rpm under
# load are those of RotorPy's Crazyflie. The rest are typical values.
name: crazyflie_2_1
mass_kg: 0.032
arm_m: 0.046
propeller_diameter_m: 0.047
max_rpm: 28800
max_thrust_n: 0.22
max_torque_n_m: 0.0015
speed_curve: 0.85
battery_sag: 0.2
motor_lag_s: 0.072
gyro_filter_s: 0.003
