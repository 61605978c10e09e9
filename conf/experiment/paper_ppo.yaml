# @package _global_
# The rate study's PPO-Penalty, to the letter. What it leaves out is marked as assumed.
defaults:
  - override /task: rate
  - override /agent: ppo_penalty
  - override /reward: paper

steps: 10_000_000
task:
  observation: published
  commands: pulse
agent:
  name: paper_ppo
  optimizer: sgd
  envs: 1
  horizon: 2048
  epochs: 5
  minibatch: 32
  gamma: 0.99
  beta_factor: 0.95
  gain_penalty: 0.0
  validations: 0
  # Assumed:
  actor: [32, 32]
  critic: [32, 32]
  actor_bias: false
  lr: 0.005
  anneal: true
  gae_lambda: 0.9
  initial_std: 0.3
  kl_target: 0.01
