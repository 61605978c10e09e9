# @package _global_
steps: 4_000_000
agent:
  _target_: quad_mj.agents.bptt.Bptt
  name: bptt
  action: law # the weights of a linear law on filter banks
  envs: 64
  actor: [16]
  actor_bias: true # the last layer's biases are the law's usual gains
  memory: 0 # units of a recurrent actor, for each rotor
  actor_network:
    _target_: quad_mj.agents.networks.Mlp
  start_from: null # a run or a shipped controller, whose weights the actor starts with
  lr: 0.012
  optimizer: adam # or soap
  horizon: 32 # steps that a gradient reaches back through
  validations: 0
