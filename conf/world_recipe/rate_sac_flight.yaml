# @package _global_
defaults:
  - rate_sac_robust
