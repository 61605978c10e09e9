# @package _global_
defaults:
  - track_sac_robust
  - _self_

steps: 12_000_000
agent:
  envs: 48
  actor: [48, 32]
