# @package _global_
steps: 600_000
agent:
  gamma: 0.85
  n_step: 2
  critic_warmup: 1500
