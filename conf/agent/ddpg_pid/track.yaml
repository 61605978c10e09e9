# @package _global_
steps: 1_000_000
agent:
  envs: 128
  critic_warmup: 1500
  validations: 5
