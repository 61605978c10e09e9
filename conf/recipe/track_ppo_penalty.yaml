# @package _global_
steps: 4_000_000
agent:
  envs: 512
  horizon: 32
  minibatch: 1024
  epochs: 3
  lr: 0.004
  gamma: 0.98
  gae_lambda: 0.9
  kl_target: 0.03
  initial_std: 0.35
  validations: 5
