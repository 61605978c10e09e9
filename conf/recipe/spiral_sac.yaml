# @package _global_
steps: 2_000_000
agent:
  gamma: 0.98
