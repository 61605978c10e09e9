# @package _global_
steps: 5_000_000
agent:
  action: motors
  envs: 32
  actor: [32, 32]
  actor_bias: false
  lr: 0.006
  horizon: 133 # with less than a second, it does not learn what a corner costs
reward:
  spin: 0.0
  action_change: 0.01
  crash: 0.0 # it has no gradient
