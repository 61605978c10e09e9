# @package _global_
steps: 12_000_000
agent:
  envs: 512
  horizon: 32
  minibatch: 2048
  epochs: 4
  lr: 0.003
  kl_target: 0.02
  gamma: 0.98
  gae_lambda: 0.92 # less, and it hardly learns to use the preview
  beta: 0.3
  initial_std: 0.35
  validations: 8
