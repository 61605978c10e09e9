# @package _global_
steps: 1_000_000
agent:
  huber: 0.5 # a jump of the setpoint cannot be foreseen, and its squared error would drown the rest
