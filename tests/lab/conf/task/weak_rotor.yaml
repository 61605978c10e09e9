# @package _global_
defaults:
  - track
  - _self_

trajectory: smooth
task:
  _target_: my_lab.weak_rotor.WeakRotor
  name: weak_rotor
  loss: 0.3
