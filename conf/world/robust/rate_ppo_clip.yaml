# @package _global_
defaults:
  - /world/robust/rate_ppo_penalty
