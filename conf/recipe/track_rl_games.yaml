# @package _global_
steps: 10_000_000
agent:
  envs: 768
  initial_std: 0.35
  validations: 8
  config:
    horizon_length: 32
    minibatch_size: 3072
    gamma: 0.98
    tau: 0.92
    e_clip: 0.2
    learning_rate: 0.003
