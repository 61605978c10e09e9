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
  name: geometric
  _target_: quad_mj.training.tuning.Tuned
  search: quad_mj.tasks.track.searches:geometric
  generations: 28
  population: 12
  flights: 16
  chatter_budget: null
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
observation_terms: {}
critic_terms: {}
terminations: {}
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
  mass: 0.2
  inertia: 0.3
  cog_m: 0.005
  rotor: 0.1
  lag: 0.3
  delay_s: 0.003
  gyro_noise_deg_s: 0.05
  gyro_bias_deg_s: 0.5
  drag: 1.0
  rotor_drag_1_s: 0.5
  wind_m_s: 3.0
  gust_m_s: 1.0
  rotor_inertia: 0.0
  battery: 0.0
  vibration: 0.0
  position_noise_m: 0.002
  velocity_noise_m_s: 0.02
  attitude_noise_deg: 0.3
  estimate_delay_s: 0.02
seed: 0
steps: null
threads: 1
device: cpu
checkpoint_seconds: 30.0
