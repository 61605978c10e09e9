# @package _global_
defaults:
  - rate_ppo_penalty_robust
