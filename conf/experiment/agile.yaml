# @package _global_
# Loops, throws and the usual mix, at any attitude.
defaults:
  - override /task: track
  - override /airframe: five_inch
  - override /agent: bptt

trajectory: agile
task:
  adapts_lateness: true # in a loop, a millisecond is 6 mm
reward:
  tilt: 3.0 # from the force that the path needs
