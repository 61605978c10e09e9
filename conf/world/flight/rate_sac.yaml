# @package _global_
task:
  observer_hz: 120.0 # the model is wrong, so trust the gyro
  observer_delay_s: 0.002
