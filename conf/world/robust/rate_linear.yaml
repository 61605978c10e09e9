# @package _global_
task: # the learners' observer
  observer_hz: 120.0 # the model is wrong, so trust the gyro
  observer_delay_s: 0.002
agent: # drawn crafts make the cost noisier
  flights: 48
