# @package _global_
defaults:
  - _self_
  - override /airframe: cruiser # only its motors' order and spins matter
  - override /family: track

trajectory: mix # beside throws, take-offs, landings and loops
task:
  _target_: quad_mj.tasks.track.generalist.GeneralistTask
  name: generalist
  any_craft: true # false flies the run's own airframe
  reactive: false # true has no accelerometer, no preview and no word of its lateness
  preview_s: [0.04, 0.08, 0.13, 0.2, 0.3, 0.42, 0.6]
  lateness_s: 0.0 # what the saved controller is told; in training each craft is told its own
  chatter_budget: 0.006 # the mean change of a throttle in 2 ms
  feedforward: true
  max_tilt_deg: 180.0
  flight_s: null
  trajectory: ${trajectory}
