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
  name: ppo_penalty
  _target_: quad_mj.agents.ppo.Ppo
  action: motors
  start_gains: pid_tuned
  envs: 256
  gamma: 0.915
  actor:
  - 32
  - 32
  critic:
  - 48
  - 48
  actor_bias: false
  memory: 0
  actor_network:
    _target_: quad_mj.agents.networks.Mlp
  critic_network:
    _target_: quad_mj.agents.networks.Mlp
  compile: auto
  anneal: true
  validations: 0
  loss: penalty
  optimizer: soap
  lr: 0.008
  critic_lr: 0.012
  horizon: 16
  minibatch: 1024
  epochs: 2
  gae_lambda: 0.85
  initial_std: 1.0
  final_std: 0.3
  return_knee: null
  huber: 0.025
  compress_advantages: true
  critic_by_part: true
  max_grad_norm: 1.0
  kl_target: 0.03
  beta: 0.7
  beta_factor: 0.7
  clip: 0.2
  gain_penalty: 0.011
reward:
  tracking: 0.0
  log_tracking: 1.0
  overshoot: 2.0
  collective: 5.0
  oscillation: 0.1
  min_output: 0.0
  oversaturation: 0.0
  passive: 0.0
reward_terms: {}
observation_terms: {}
critic_terms: {}
terminations: {}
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
  rotor_drag_1_s: 0.0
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
steps: 300000
threads: 1
device: cpu
checkpoint_seconds: 30.0
