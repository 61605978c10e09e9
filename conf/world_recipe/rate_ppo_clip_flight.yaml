# @package _global_
defaults:
  - rate_ppo_clip_robust
