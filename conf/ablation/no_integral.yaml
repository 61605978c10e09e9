# @package _global_
task:
  integral: false
