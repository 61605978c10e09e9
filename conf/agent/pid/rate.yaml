# @package _global_
agent:
  gains: # as published: Kp, Ki, Kd, from deg/s to thousandths of throttle
    roll: [0.6, 32, 0.045]
    pitch: [2.4, 64.62, 0.068]
    yaw: [4.2, 5, 0.02]
    derivative_filter_s: 0.0
