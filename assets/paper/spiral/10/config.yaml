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
  name: ppo_penalty
  _target_: quad_mj.agents.ppo.Ppo
  action: motors
  start_gains: pid_tuned
  envs: 512
  gamma: 0.975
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
  validations: 8
  loss: penalty
  optimizer: adam
  lr: 0.005
  critic_lr: null
  horizon: 16
  minibatch: 1024
  epochs: 3
  gae_lambda: 0.9
  initial_std: 0.3
  final_std: null
  return_knee: null
  compress_advantages: false
  max_grad_norm: 1.0
  kl_target: 0.03
  beta: 1.0
  beta_factor: 0.7
  clip: 0.2
  gain_penalty: 0.0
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
seed: 0
steps: 2500000
threads: 1
device: cpu
checkpoint_seconds: 30.0
