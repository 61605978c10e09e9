task:
  name: flight
  _target_: quad_mj.tasks.rate.flight.FlightTask
  observation: default
  commands: pilot
  setpoint_std_deg_s: 100.0
  observer_hz: 12.0
  observer_delay_s: 0.0
  chatter_budget: 0.006
  gain_margin: 1.7
agent:
  name: bptt
  _target_: quad_mj.agents.bptt.Bptt
  action: law
  envs: 64
  actor:
  - 16
  actor_bias: true
  actor_network:
    _target_: quad_mj.agents.networks.Mlp
  lr: 0.012
  horizon: 32
  validations: 0
  start_gains: pid_tuned
reward:
  tracking: 0.0
  log_tracking: 0.0
  overshoot: 0.0
  collective: 0.0
  oscillation: 0.0
  min_output: 0.0
  oversaturation: 0.0
  passive: 0.0
  abs_tracking: 1.0
reward_terms: {}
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
  mass: 0.0
  inertia: 0.2
  cog_m: 0.0
  rotor: 0.1
  lag: 0.2
  delay_s: 0.003
  gyro_noise_deg_s: 0.0
  gyro_bias_deg_s: 0.0
  drag: 0.0
  wind_m_s: 0.0
  gust_m_s: 0.0
  rotor_inertia: 1.0
  battery: 0.15
  vibration: 0.5
  position_noise_m: 0.0
  velocity_noise_m_s: 0.0
  attitude_noise_deg: 0.0
  estimate_delay_s: 0.0
seed: 0
steps: 4000000
threads: 1
device: cpu
checkpoint_seconds: 30.0
