# @package _global_
task:
  _target_: quad_mj.tasks.rate.task.RateTask
  name: rate
  observation: default # or published: e and Δe
  knees: null # {error_deg_s: …, change_deg_s: …} shows the published ones as asinh(value / knee)
  centre_on_hover: false # with the published observation, an action of 0 is hover, not half throttle
  commands: steps # what training follows: steps, pulse (the study's episode) or pilot
  setpoint_std_deg_s: 100.0 # in training, on the racer
  observer_hz: 12.0 # bandwidth of the default observation's observer, on the racer
  observer_delay_s: 0.0 # the command delay that the observer allows for
