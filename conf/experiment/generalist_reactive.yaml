# @package _global_
# The generalist with only RAPTOR's inputs.
defaults:
  - generalist
  - _self_

task:
  reactive: true
reward: # its errors are centimetres
  closeness: 3.0
  precision: 0.0
