task:
  name: generalist
  _target_: quad_mj.tasks.track.generalist.GeneralistTask
  any_craft: true
  reactive: false
  preview_s:
  - 0.04
  - 0.08
  - 0.13
  - 0.2
  - 0.3
  - 0.42
  - 0.6
  lateness_s: 0.0
  chatter_budget: 0.006
  feedforward: true
  max_tilt_deg: 180.0
  flight_s: null
  trajectory: mix
  draw_mission: null
  integral: false
  disturbances: false
  senses_rotors: false
  adapts_lateness: false
  mirrored: false
  rotor_lag_s: 0.04
  inner: null
agent:
  name: bptt
  _target_: quad_mj.agents.bptt.Bptt
  action: motors
  envs: 128
  actor:
  - 64
  actor_bias: true
  memory: 40
  actor_network:
    _target_: quad_mj.agents.adaptive.Adaptive
  start_from: null
  lr: 0.006
  optimizer: soap
  horizon: 100
  validations: 0
  start_gains: pid_tuned
reward:
  closeness: 0.0
  yaw: 0.0
  tilt: 0.0
  action_change: 0.0
  spin: 0.0002
  crash: 0.0
  precision: 3.0
  heading: 0.09
  rocking: 0.12
  overturned: 12.0
  tumbling: 0.005
  effort: 0.025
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
  delay_s: 0.012
  gyro_noise_deg_s: 0.05
  gyro_bias_deg_s: 0.5
  drag: 1.0
  rotor_drag_1_s: 0.2
  wind_m_s: 3.0
  gust_m_s: 1.0
  rotor_inertia: 0.0
  battery: 0.0
  vibration: 0.0
  position_noise_m: 0.002
  velocity_noise_m_s: 0.02
  attitude_noise_deg: 0.3
  estimate_delay_s: 0.03
seed: 0
steps: 64000000
threads: 2
device: cpu
checkpoint_seconds: 30.0
