# @package _global_
# A rate controller for a real craft and its pilot, beside Betaflight's.
defaults:
  - override /airframe: five_inch
  - override /world: flight
  - override /task: flight
  - override /agent: bptt
