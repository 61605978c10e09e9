# @package _global_
agent: # drawn crafts make the cost noisier
  generations: 80
  flights: 64
