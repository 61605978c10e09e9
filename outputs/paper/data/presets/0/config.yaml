task:
  name: rate
  observation: published
  commands: pulse
  setpoint_std_deg_s: 100.0
  observer_hz: 12.0
  observer_delay_s: 0.0
agent:
  name: paper_sac
  action: motors
  start_gains: pid_tuned
  envs: 1
  gamma: 0.99
  actor:
  - 32
  - 32
  critic:
  - 32
  - 32
  actor_bias: false
  anneal: true
  validations: 0
  actor_lr: 0.0003
  critic_lr: 0.0003
  tau: 0.005
  buffer: 50000
  batch: 32
  updates: 0.15625
  n_step: 1
  warmup: 1000
  critic_warmup: 0
  kind: sac
  temperature: 0.05
  target_entropy: -1.0
  initial_std: 0.5
reward:
  tracking: 1.0
  log_tracking: 0.0
  overshoot: 0.0
  collective: 0.0
  oscillation: 0.1
  min_output: 0.02
  oversaturation: 0.05
  passive: 1.0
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
steps: 10000000
threads: 1
device: cpu
checkpoint_seconds: 30.0
