# @package _global_
# A rate controller that also follows a pilot's throttle, in the imperfect world.
defaults:
  - robust
  - _self_

task:
  commands: pilot
