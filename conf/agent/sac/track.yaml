# @package _global_
steps: 4_000_000
agent:
  envs: 256
  gamma: 0.97
  n_step: 5
  actor_lr: 0.001
  critic_lr: 0.002
  updates: 2
  buffer: 500_000
  warmup: 10_000
  huber: 0.3
  temperature: 0.02
  target_entropy: -0.5
  initial_std: 0.3
  critic_network: # smooth, since the actor follows its slope
    _target_: quad_mj.agents.networks.Mlp
    activation: elu
    layer_norm: true
  validations: 5
reward: # or the actor swings from bound to bound, on the critics' errors
  action_change: 0.1
  effort: 0.3
