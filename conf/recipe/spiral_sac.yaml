# @package _global_
steps: 1_000_000
agent:
  envs: 32
  gamma: 0.96
  actor_lr: 0.001
  critic_lr: 0.002
  buffer: 500_000 # a smaller one forgets how it crashed
  target_entropy: -0.7
  validations: 8
