# @package _global_
reward: # more damping, for the crafts that turn slowest and learn their state latest
  spin: 0.01
  action_change: 0.1
