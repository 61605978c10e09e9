# @package _global_
defaults:
  - track_sac_robust
  - _self_

reward: # more damping, for the crafts that turn slowest and learn their state latest
  spin: 0.005
  action_change: 0.06
  tilt: 20.0
