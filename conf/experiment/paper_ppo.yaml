# @package _global_
# The rate study's PPO-Penalty. What it states is fixed, and what it leaves out is marked as assumed.
defaults:
  - override /task: rate
  - override /agent: ppo_penalty
  - override /reward: paper

steps: 10_000_000
task:
  observation: published
  # Assumed:
  knees: {error_deg_s: 4.5, change_deg_s: 3.0}
  centre_on_hover: true
  commands: pulse
agent:
  name: paper_ppo
  optimizer: sgd
  horizon: 2048
  epochs: 5
  minibatch: 32
  gamma: 0.99
  beta_factor: 0.95
  gain_penalty: 0.0 # its loss has no such term
  # Assumed:
  envs: 16 # the study updates on N sequences at a time, and does not give N
  actor: [32, 32]
  critic: [32, 32]
  actor_bias: false
  lr: 0.003
  critic_lr: 0.01
  anneal: true
  gae_lambda: 0.94
  initial_std: 0.3
  final_std: 0.12
  return_knee: 0.08
  compress_advantages: true
  kl_target: 0.01
  validations: 0
