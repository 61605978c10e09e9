# @package _global_
defaults:
  - /world/robust/track_ppo_penalty
