# @package _global_
defaults:
  - override /task: flight
  - override /world: flight

steps: null # a number here takes the place of agent.updates
agent:
  _target_: quad_mj.tasks.rate.firmware_tuning.TunedFirmware
  name: betaflight_tuned
  updates: 800
  envs: 64
  lr: 0.05
