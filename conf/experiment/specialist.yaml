# @package _global_
# The generalist, trained further for the one craft that airframe= names.
defaults:
  - generalist
  - _self_
  - override /world: robust

steps: 3_000_000
task:
  any_craft: false
agent:
  start_from: track/generalist
  lr: 0.002
