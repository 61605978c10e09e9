# @package _global_
# The rate study's SAC, to the letter. What it leaves out is marked as assumed.
defaults:
  - override /task: rate
  - override /agent: sac
  - override /reward: paper

steps: 10_000_000
task:
  observation: published
  commands: pulse
agent:
  name: paper_sac
  envs: 1
  batch: 32
  updates: 0.15625 # 5 epochs over each 2048 steps in batches of 32, spread evenly
  gamma: 0.99
  buffer: 50_000
  tau: 0.005
  n_step: 1
  validations: 0
  # Assumed:
  actor: [32, 32]
  critic: [32, 32]
  actor_bias: false
  actor_lr: 0.0003
  critic_lr: 0.0003
  anneal: true
  warmup: 1000
  target_entropy: -1.0
  initial_std: 0.5
