# @package _global_
# The spiral study's DDPG-PID. What it states is fixed, and what it leaves out is marked as assumed.
defaults:
  - override /task: spiral
  - override /agent: ddpg_pid
  - override /reward: paper

steps: 12_500 # 500 episodes of 5 s, or more if some end early
task:
  observation: published
  # Assumed:
  missions: disturbed_recovery
  knees: {position_m: 0.1, velocity_m_s: 0.2, attitude_rad: 0.05, rate_rad_s: 0.2}
  scheduling_s: 0.2
  linear_gains: true
  smoothness_per_step: true
agent:
  name: paper_ddpg
  actor_lr: 0.001
  critic_lr: 0.002
  anneal: false
  gamma: 0.99
  buffer: 1_000_000
  batch: 64
  tau: 0.005
  n_step: 1
  lag: 0
  # Assumed:
  start_gains: paper_pid
  envs: 25
  updates: 50
  actor: [32, 32]
  critic: [64, 64]
  actor_bias: true
  actor_network: {activation: tanh}
  critic_network: {layer_norm: true}
  warmup: 1500
  critic_warmup: 1000
  noise: 0.1
  noise_theta: 0.5
  action_decay: 0.5
  variance_penalty: 20.0
  reward_knee: 0.027
  reward_scale: 0.1
  crash_absorbs: true
  policy_tau: 0.0002
  validations: 5
