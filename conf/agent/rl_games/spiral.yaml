# @package _global_
steps: 2_500_000
agent:
  envs: 512
  initial_std: 0.3
  config:
    gamma: 0.975
    tau: 0.9
    e_clip: 0.2
    learning_rate: 0.003
