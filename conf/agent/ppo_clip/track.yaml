# @package _global_
defaults:
  - /agent/ppo_penalty/track
