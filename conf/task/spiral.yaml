# @package _global_
defaults:
  - _self_
  - override /airframe: cruiser
  - override /family: spiral

task:
  _target_: quad_mj.tasks.track.spiral.SpiralTask
  name: spiral
  observation: default # or published: the study's 15 values
  knees: null # sizes by which gain scheduling sees the published values as asinh(value / knee)
  scheduling_s: 0.02 # between two choices of gains
  linear_gains: false # an action moves a gain towards its bound linearly, not on a log scale
  smoothness_per_step: false # take the smoothness term's ω̇ per step, not per second
  missions: spirals # what training flies: spirals, recovery (the study's case) or disturbed_recovery
  feedforward: true # add the reference's own acceleration
