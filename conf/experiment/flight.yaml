# @package _global_
# A rate controller that also follows a pilot's throttle, in the imperfect world.
defaults:
  - override /world: robust

task:
  commands: pilot
reward:
  overshoot: 0.7
