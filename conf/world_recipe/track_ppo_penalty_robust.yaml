# @package _global_
defaults:
  - track_sac_robust
  - _self_

steps: 8_000_000
reward: # more damping, for the crafts that turn slowest and learn their state latest
  spin: 0.01
  action_change: 0.1
