task:
  name: spiral
  _target_: quad_mj.tasks.track.spiral.SpiralTask
  observation: default
  knees: null
  scheduling_s: 0.02
  linear_gains: false
  smoothness_per_step: false
  missions: spirals
  feedforward: true
  draw_mission: null
agent:
  name: ddpg_pid
  _target_: quad_mj.agents.ddpg.Ddpg
  action: gains
  start_gains: pid_tuned
  envs: 64
  gamma: 0.97
  actor:
  - 64
  - 64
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
  validations: 8
  actor_lr: 0.0003
  critic_lr: 0.002
  tau: 0.02
  buffer: 300000
  batch: 256
  updates: 1.0
  lag: 8
  n_step: 8
  warmup: 5000
  critic_warmup: 3000
  reward_knee: null
  reward_scale: 1.0
  huber: null
  crash_absorbs: false
  noise: 0.3
  noise_theta: 0.1
  action_decay: 0.3
  variance_penalty: 0.0
  policy_tau: null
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
steps: 1500000
threads: 1
device: cpu
checkpoint_seconds: 30.0
