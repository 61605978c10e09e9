# @package _global_
defaults:
  - track_ppo_penalty_robust
