# @package _global_
# One policy for any quadrotor.
defaults:
  - override /task: generalist
  - override /world: generalist
  - override /agent: bptt

steps: 64_000_000
agent:
  envs: 128
  horizon: 100
  lr: 0.006
  optimizer: soap
  actor: [64]
  actor_bias: true
  memory: 40
  actor_network:
    _target_: quad_mj.agents.adaptive.Adaptive
reward:
  closeness: 0.0
  precision: 3.0
  yaw: 0.0
  heading: 0.09
  rocking: 0.12
  tilt: 0.0 # a corner is best taken at more than 60°
  overturned: 12.0
  spin: 0.0002
  tumbling: 0.005
  effort: 0.025 # or the trims run to their bounds, and the rest of the action cancels them
  action_change: 0.0
