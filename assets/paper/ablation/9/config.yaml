task:
  name: track
  _target_: quad_mj.tasks.track.task.TrackTask
  feedforward: true
  preview_s:
  - 0.08
  - 0.16
  - 0.26
  - 0.4
  - 0.6
  integral: true
  disturbances: false
  senses_rotors: true
  lateness_s: 0.0
  mirrored: true
  rotor_lag_s: 0.04
  inner: null
  flight_s: null
  trajectory: mix
agent:
  name: ppo_penalty
  _target_: quad_mj.agents.ppo.Ppo
  action: motors
  start_gains: pid_tuned
  envs: 512
  gamma: 0.98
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
  validations: 0
  loss: penalty
  optimizer: adam
  lr: 0.003
  critic_lr: null
  horizon: 32
  minibatch: 1024
  epochs: 3
  gae_lambda: 0.92
  initial_std: 0.35
  final_std: null
  return_knee: null
  compress_advantages: false
  max_grad_norm: 1.0
  kl_target: 0.02
  beta: 0.3
  beta_factor: 0.7
  clip: 0.2
  gain_penalty: 0.0
reward:
  closeness: 3.0
  yaw: 0.2
  tilt: 12.0
  action_change: 0.05
  spin: 0.0015
  crash: 150.0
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
steps: 2000000
threads: 1
device: cpu
checkpoint_seconds: 30.0
