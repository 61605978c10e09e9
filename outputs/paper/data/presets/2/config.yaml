task:
  name: spiral
  observation: published
  missions: recovery
  feedforward: true
agent:
  name: paper_ddpg
  action: gains
  start_gains: pid
  envs: 1
  gamma: 0.99
  actor:
  - 64
  - 64
  critic:
  - 64
  - 64
  actor_bias: true
  anneal: false
  validations: 0
  actor_lr: 0.001
  critic_lr: 0.002
  tau: 0.005
  buffer: 1000000
  batch: 64
  updates: 1.0
  n_step: 1
  warmup: 1000
  critic_warmup: 0
  kind: ddpg
  noise: 0.2
  noise_theta: 0.15
  action_decay: 0.0
reward:
  tracking: 2.0
  position: 0.0
  guidance: 0.0
  yaw: 0.0
  yaw_overshoot: 0.0
  velocity: 0.1
  body_rate: 0.1
  smoothness: 0.5
  safety: 3.0
  effort: 0.0
  crash: 0.0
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
steps: 125000
threads: 1
device: cpu
checkpoint_seconds: 30.0
