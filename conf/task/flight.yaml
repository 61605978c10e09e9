# @package _global_
defaults:
  - rate
  - _self_

task:
  _target_: quad_mj.tasks.rate.flight.FlightTask
  name: flight
  commands: pilot
  chatter_budget: 0.006 # the mean change of a motor's command in a millisecond, as on real crafts
  gain_margin: 1.7 # a tenth of the crafts in the model answer this much more strongly
