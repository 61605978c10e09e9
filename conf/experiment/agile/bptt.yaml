# @package _global_
defaults:
  - _self_
  - optional /experiment/agile/bptt@_global_: ${world}

steps: 4_000_000
reward:
  spin: 0.001 # without it, a few throws end in a tumble
