# @package _global_
defaults:
  - rate_sac_robust # the learners' observer
  - _self_

agent: # drawn crafts make the cost noisier
  flights: 32
