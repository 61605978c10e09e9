# @package _global_
# The generalist with only RAPTOR's inputs.
defaults:
  - generalist
  - _self_

task:
  reactive: true
reward: # its errors are centimetres, and corners need quick turns
  closeness: 3.0
  precision: 0.0
  spin: 0.0005
