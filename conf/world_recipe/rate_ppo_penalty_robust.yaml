# @package _global_
defaults:
  - rate_sac_robust
  - _self_

steps: 4_000_000
agent:
  envs: 512
  horizon: 32
  minibatch: 2048
  lr: 0.005
  gamma: 0.95
  gae_lambda: 0.9
  kl_target: 0.03
  gain_penalty: 0.1 # a high gain limit-cycles on the crafts with the longest delay
