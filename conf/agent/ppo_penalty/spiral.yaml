# @package _global_
steps: 2_500_000
agent:
  envs: 512
  minibatch: 1024
  lr: 0.005
  gamma: 0.975
  gae_lambda: 0.9
  initial_std: 0.3
  validations: 8
