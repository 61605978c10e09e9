# @package _global_
# The study gives no gains, only a step response. These are the pole-placed ones, with a yaw loop as
# slow as the study's bounds allow, and damped to overshoot by the study's 15%.
defaults:
  - spiral_pid
  - _self_

agent:
  gains:
    yaw: [0.1, 0.124]
