task:
  name: track
  _target_: quad_mj.tasks.track.task.TrackTask
  feedforward: true
  max_tilt_deg: 90.0
  preview_s:
  - 0.08
  - 0.16
  - 0.26
  - 0.4
  - 0.6
  integral: true
  disturbances: true
  senses_rotors: true
  lateness_s: 0.0
  adapts_lateness: true
  mirrored: true
  rotor_lag_s: 0.04
  inner: null
  flight_s: null
  trajectory: agile
  draw_mission: null
agent:
  name: mpc
  _target_: quad_mj.training.tuning.Tuned
  search: quad_mj.tasks.track.searches:mpc
  generations: 6
  population: 8
  flights: 8
  chatter_budget: null
reward:
  closeness: 3.0
  yaw: 0.2
  tilt: 1.0
  action_change: 0.05
  spin: 0.0015
  crash: 150.0
reward_terms: {}
observation_terms: {}
critic_terms: {}
terminations: {}
airframe:
  name: five_inch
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
