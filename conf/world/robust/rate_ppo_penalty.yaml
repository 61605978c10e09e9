# @package _global_
task:
  observer_hz: 120.0 # the model is wrong, so trust the gyro
  observer_delay_s: 0.002
steps: 4_000_000
agent:
  envs: 512
  horizon: 32
  minibatch: 2048
  lr: 0.005
  gamma: 0.95
  gae_lambda: 0.9
  kl_target: 0.03
  gain_penalty: 0.1 # a high gain limit-cycles on the crafts with the longest delay
