# @package _global_
# The study gives no gains, only a step response. These are pole-placed, with a yaw loop as slow as
# the study's bounds allow, and damped to overshoot by the study's 15%.
agent:
  gains: # for the cruiser; they are scaled for another airframe
    x: [4, 0.05, 3.2] # Kp, Ki, Kd
    y: [4, 0.05, 3.2]
    z: [4, 0.05, 3.2]
    roll: [5, 0.8] # Kp, Kd
    pitch: [5, 0.8]
    yaw: [0.1, 0.124]
