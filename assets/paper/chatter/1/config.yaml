task:
  name: rate
  observation: default
  commands: steps
  setpoint_std_deg_s: 100.0
  observer_hz: 12.0
  observer_delay_s: 0.0
agent:
  name: pid_tuned
  kind: cma
  chatter_budget: 0.005
  population: 16
  flights: 16
reward:
  tracking: 0.0
  log_tracking: 1.0
  overshoot: 2.0
  collective: 5.0
  oscillation: 0.1
  min_output: 0.0
  oversaturation: 0.0
  passive: 0.0
airframe:
  name: racer
  mjcf: null
imu:
  gyro_mean_deg_s:
  - -0.071
  - 0.64
  - 0.29
  gyro_std_deg_s:
  - 0.14
  - 0.14
  - 0.13
  accelerometer_std_m_s2: 0.05
world:
  mass: 0.0
  inertia: 0.0
  cog_m: 0.0
  rotor: 0.0
  lag: 0.0
  delay_s: 0.0
  gyro_noise_deg_s: 0.0
  gyro_bias_deg_s: 0.0
  drag: 0.0
  wind_m_s: 0.0
  gust_m_s: 0.0
seed: 0
steps: 16000000
threads: 1
device: cpu
checkpoint_seconds: 30.0
