task:
  name: rate
  _target_: quad_mj.tasks.rate.task.RateTask
  observation: default
  knees: null
  centre_on_hover: false
  commands: steps
  setpoint_std_deg_s: 100.0
  observer_hz: 12.0
  observer_delay_s: 0.0
agent:
  name: sac
  _target_: quad_mj.agents.sac.Sac
  action: motors
  start_gains: pid_tuned
  envs: 64
  gamma: 0.95
  actor:
  - 32
  - 32
  critic:
  - 64
  - 64
  actor_bias: false
  actor_network:
    _target_: quad_mj.agents.networks.Mlp
  critic_network:
    _target_: quad_mj.agents.networks.Mlp
  compile: auto
  anneal: true
  validations: 5
  actor_lr: 0.002
  critic_lr: 0.003
  tau: 0.02
  buffer: 200000
  batch: 256
  updates: 1.0
  lag: 8
  n_step: 3
  warmup: 2000
  critic_warmup: 0
  reward_knee: null
  reward_scale: 1.0
  huber: 0.5
  crash_absorbs: false
  temperature: 0.05
  target_entropy: -1.5
  initial_std: 0.2
reward:
  tracking: 0.0
  log_tracking: 1.0
  overshoot: 2.0
  collective: 5.0
  oscillation: 0.4
  min_output: 0.0
  oversaturation: 0.0
  passive: 0.0
reward_terms: {}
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
  rotor_inertia: 0.0
  battery: 0.0
  vibration: 0.0
  position_noise_m: 0.0
  velocity_noise_m_s: 0.0
  attitude_noise_deg: 0.0
  estimate_delay_s: 0.0
seed: 0
steps: 1000000
threads: 1
device: cpu
checkpoint_seconds: 30.0
