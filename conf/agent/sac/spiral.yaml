# @package _global_
steps: 3_000_000
agent:
  envs: 128
  gamma: 0.97
  n_step: 6
  actor_lr: 0.001
  critic_lr: 0.002
  buffer: 1_000_000 # a smaller one forgets how it crashed
  target_entropy: -0.7
  validations: 8
