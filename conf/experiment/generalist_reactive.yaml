# @package _global_
# The generalist with only RAPTOR's inputs.
defaults:
  - generalist
  - _self_

task:
  reactive: true
world:
  estimate_delay_s: 0.03
