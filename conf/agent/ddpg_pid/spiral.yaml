# @package _global_
steps: 1_500_000
agent:
  validations: 8
