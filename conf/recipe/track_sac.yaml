# @package _global_
steps: 5_000_000
agent:
  envs: 256
  gamma: 0.97
  n_step: 5
  actor_lr: 0.001
  critic_lr: 0.002
  updates: 2
  buffer: 500_000
  warmup: 10_000
  target_entropy: -0.1
  initial_std: 0.3
  critic_network: # smooth, since the actor follows its slope
    _target_: quad_mj.agents.networks.Mlp
    activation: elu
    layer_norm: true
  validations: 5
