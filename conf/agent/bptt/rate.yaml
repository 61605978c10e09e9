# @package _global_
reward: # a multiplier keeps the chatter within task.chatter_budget
  abs_tracking: 1.0
  log_tracking: 0.0
  overshoot: 0.0
  collective: 0.0
  oscillation: 0.0
