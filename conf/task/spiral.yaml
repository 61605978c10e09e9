# @package _global_
defaults:
  - _self_
  - override /airframe: cruiser

task:
  name: spiral
  observation: default # or published: the study's 15 values
  missions: spirals # what training flies: spirals, or recovery (the study's case)
  feedforward: true # add the reference's own acceleration
