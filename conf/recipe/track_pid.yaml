# @package _global_
defaults:
  - spiral_pid
