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
  adapts_lateness: false
  mirrored: true
  rotor_lag_s: 0.04
  inner: null
  flight_s: null
  trajectory: mix
  draw_mission: null
agent:
  name: bptt
  _target_: quad_mj.agents.bptt.Bptt
  action: motors
  envs: 32
  actor:
  - 32
  - 32
  actor_bias: false
  memory: 0
  actor_network:
    _target_: quad_mj.agents.networks.Mlp
  lr: 0.006
  horizon: 133
  validations: 0
  start_gains: pid_tuned
reward:
  closeness: 3.0
  yaw: 0.2
  tilt: 12.0
  action_change: 0.01
  spin: 0.0
  crash: 0.0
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
steps: 5000000
threads: 1
device: cpu
checkpoint_seconds: 30.0
