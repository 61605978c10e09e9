# @package _global_
# The generalist with only RAPTOR's inputs.
defaults:
  - generalist
  - _self_

task:
  reactive: true
  chatter_budget: 0.006
reward: # its errors are centimetres
  closeness: 3.0
  precision: 0.0
  overturned: 12.0 # with no warning of a stop, it would brake upside down
