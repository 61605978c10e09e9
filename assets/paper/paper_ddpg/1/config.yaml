task:
  name: spiral
  _target_: quad_mj.tasks.track.spiral.SpiralTask
  observation: published
  knees:
    position_m: 0.1
    velocity_m_s: 0.2
    attitude_rad: 0.05
    rate_rad_s: 0.2
  scheduling_s: 0.2
  linear_gains: true
  smoothness_per_step: true
  missions: disturbed_recovery
  feedforward: true
  draw_mission: null
agent:
  name: paper_ddpg
  _target_: quad_mj.agents.ddpg.Ddpg
  action: gains
  start_gains: paper_pid
  envs: 25
  gamma: 0.99
  actor:
  - 32
  - 32
  critic:
  - 64
  - 64
  actor_bias: true
  actor_network:
    _target_: quad_mj.agents.networks.Mlp
    activation: tanh
  critic_network:
    _target_: quad_mj.agents.networks.Mlp
    layer_norm: true
  compile: auto
  anneal: false
  validations: 5
  actor_lr: 0.001
  critic_lr: 0.002
  tau: 0.005
  buffer: 1000000
  batch: 64
  updates: 50.0
  n_step: 1
  warmup: 1500
  critic_warmup: 1000
  reward_knee: 0.027
  reward_scale: 0.1
  crash_absorbs: true
  noise: 0.1
  noise_theta: 0.5
  action_decay: 0.5
  variance_penalty: 20.0
  policy_tau: 0.0002
reward:
  tracking: 2.0
  position: 0.0
  guidance: 0.0
  yaw: 0.0
  yaw_overshoot: 0.0
  velocity: 0.25
  body_rate: 0.1
  smoothness: 0.5
  safety: 3.0
  effort: 0.0
  crash: 0.0
reward_terms: {}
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
  rotor_inertia: 0.0
  battery: 0.0
  vibration: 0.0
  position_noise_m: 0.0
  velocity_noise_m_s: 0.0
  attitude_noise_deg: 0.0
  estimate_delay_s: 0.0
seed: 1
steps: 12500
threads: 1
device: cpu
checkpoint_seconds: 30.0
