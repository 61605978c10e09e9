# @package _global_
# The rate study's SAC. What it states is fixed, and what it leaves out is marked as assumed.
defaults:
  - override /task: rate
  - override /agent: sac
  - override /reward: paper

steps: 10_000_000
task:
  observation: published
  # Assumed:
  knees: {error_deg_s: 6.4, change_deg_s: 5.7}
  centre_on_hover: true
  commands: pulse
agent:
  name: paper_sac
  batch: 32
  updates: 10 # for every 64 steps: 5 epochs over each 2048 steps in batches of 32, spread evenly
  gamma: 0.99
  buffer: 50_000
  tau: 0.005
  n_step: 1
  lag: 0
  # Assumed:
  envs: 64
  actor: [32, 32]
  critic: [32, 32]
  critic_network: {layer_norm: true}
  actor_bias: false
  actor_lr: 0.0003
  critic_lr: 0.001
  anneal: true
  warmup: 5000
  reward_knee: 0.05
  reward_scale: 0.1
  huber: null
  temperature: 0.01
  target_entropy: -0.7
  initial_std: 0.2
  validations: 20
