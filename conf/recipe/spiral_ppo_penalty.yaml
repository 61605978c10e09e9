# @package _global_
steps: 3_000_000
agent:
  gamma: 0.98
  validations: 5
