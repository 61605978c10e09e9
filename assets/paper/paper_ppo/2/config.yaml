task:
  name: rate
  _target_: quad_mj.tasks.rate.task.RateTask
  observation: published
  knees:
    error_deg_s: 4.5
    change_deg_s: 3.0
  centre_on_hover: true
  commands: pulse
  setpoint_std_deg_s: 100.0
  observer_hz: 12.0
  observer_delay_s: 0.0
agent:
  name: paper_ppo
  _target_: quad_mj.agents.ppo.Ppo
  action: motors
  start_gains: pid_tuned
  envs: 16
  gamma: 0.99
  actor:
  - 32
  - 32
  critic:
  - 32
  - 32
  actor_bias: false
  actor_network:
    _target_: quad_mj.agents.networks.Mlp
  critic_network:
    _target_: quad_mj.agents.networks.Mlp
  compile: auto
  anneal: true
  validations: 0
  loss: penalty
  optimizer: sgd
  lr: 0.003
  critic_lr: 0.01
  horizon: 2048
  minibatch: 32
  epochs: 5
  gae_lambda: 0.94
  initial_std: 0.3
  final_std: 0.12
  return_knee: 0.08
  compress_advantages: true
  max_grad_norm: 1.0
  kl_target: 0.01
  beta: 1.0
  beta_factor: 0.95
  clip: 0.2
  gain_penalty: 0.0
reward:
  tracking: 1.0
  log_tracking: 0.0
  overshoot: 0.0
  collective: 0.0
  oscillation: 0.02
  min_output: 0.0001
  oversaturation: 0.001
  passive: 0.01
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
seed: 2
steps: 10000000
threads: 1
device: cpu
checkpoint_seconds: 30.0
