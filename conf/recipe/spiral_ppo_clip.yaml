# @package _global_
defaults:
  - spiral_ppo_penalty
