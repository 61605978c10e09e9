# @package _global_
# Rate control in an imperfect world. For another task or agent, `world=robust` alone does it.
defaults:
  - override /world: robust

steps: 4_000_000
task:
  observer_hz: 120.0 # the model is wrong, so trust the gyro
  observer_delay_s: 0.002
reward:
  overshoot: 0.7
agent:
  envs: 512
  lr: 0.005
  gamma: 0.95
  gae_lambda: 0.9
  horizon: 32
  minibatch: 2048
  kl_target: 0.03
  gain_penalty: 0.1
  validations: 8
