# The gyro as the rate study measured it. The accelerometer's noise is assumed.
gyro_mean_deg_s: [-0.071, 0.64, 0.29]
gyro_std_deg_s: [0.14, 0.14, 0.13]
accelerometer_std_m_s2: 0.05
