# @package _global_
# Loops, throws and the usual mix, at any attitude.
defaults:
  - override /task: track
  - override /airframe: five_inch
  - override /agent: bptt

trajectory: agile
reward:
  tilt: 3.0 # from the force that the path needs
