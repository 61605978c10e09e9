task:
  name: spiral
  observation: default
  missions: spirals
  feedforward: true
agent:
  name: pid_tuned
  kind: cma
  chatter_budget: 0.02
  population: 12
  flights: 40
reward:
  tracking: 0.0
  position: 2.0
  guidance: 4.0
  yaw: 1.0
  yaw_overshoot: 2.0
  velocity: 0.0
  body_rate: 0.0
  smoothness: 0.0
  safety: 0.0
  effort: 0.0
  crash: 200.0
airframe:
  name: cruiser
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
steps: 60000000
threads: 1
device: cpu
checkpoint_seconds: 30.0
