# @package _global_
# The spiral study's DDPG-PID, to the letter. What it leaves out is marked as assumed.
defaults:
  - override /task: spiral
  - override /agent: ddpg_pid
  - override /reward: paper

steps: 125_000 # 500 episodes of 5 s, or more if some end early
task:
  observation: published
  missions: recovery
agent:
  name: paper_ddpg
  envs: 1
  actor_lr: 0.001
  critic_lr: 0.002
  gamma: 0.99
  buffer: 1_000_000
  batch: 64
  tau: 0.005
  updates: 1
  n_step: 1
  critic_warmup: 0
  action_decay: 0.0
  validations: 0
  # Assumed:
  start_gains: pid
  actor_bias: true
  anneal: false
  warmup: 1000
  noise: 0.2
  noise_theta: 0.15
