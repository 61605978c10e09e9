# @package _global_
steps: 4_000_000
agent:
  envs: 256
  gamma: 0.975
  n_step: 8
  actor_lr: 0.002
  critic_lr: 0.002
  updates: 2
  buffer: 500_000
  warmup: 10_000
  target_entropy: -0.5
  initial_std: 0.3
  validations: 5
