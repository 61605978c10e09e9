# @package _global_
task:
  disturbances: false
