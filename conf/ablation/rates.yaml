# @package _global_
agent:
  action: rates
