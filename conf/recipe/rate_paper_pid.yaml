# @package _global_
defaults:
  - rate_pid # which has the study's gains already
