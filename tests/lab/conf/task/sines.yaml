# @package _global_
defaults:
  - rate
  - _self_

task:
  _target_: my_lab.task.Sines
  name: sines
  highest_hz: 8.0
