# @package _global_
# Train in the imperfect world, on any task and with any agent.
defaults:
  - override /world: robust
