# @package _global_
steps: 12_000_000
agent:
  envs: 512
  initial_std: 0.35
  validations: 8
  config:
    horizon_length: 32
    minibatch_size: 2048
    gamma: 0.98
    tau: 0.92
    e_clip: 0.2
    learning_rate: 0.003
