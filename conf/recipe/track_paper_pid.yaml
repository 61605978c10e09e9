# @package _global_
defaults:
  - spiral_paper_pid
