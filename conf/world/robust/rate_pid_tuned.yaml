# @package _global_
agent: # drawn crafts make the cost noisier
  generations: 131
  flights: 32
