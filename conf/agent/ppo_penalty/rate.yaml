# @package _global_
steps: 1_400_000
agent:
  kl_target: 0.02
  gain_penalty: 0.002
  validations: 8
