# @package _global_
defaults:
  - _self_
  - override /airframe: cruiser
  - override /family: spiral

task:
  _target_: quad_mj.tasks.track.spiral.SpiralTask
  name: spiral
  observation: default # or published: the study's 15 values
  missions: spirals # what training flies: spirals, or recovery (the study's case)
  feedforward: true # add the reference's own acceleration
