# @package _global_
# The default run. It was searched on this one problem, and fails on some others, such as a
# sluggish craft or a high cost on oscillation. So any word that edits the problem leaves it out.
steps: 300_000
agent:
  envs: 256 # with more, and a shorter horizon, the young critic leads some seeds astray
  minibatch: 1024
  epochs: 2
  optimizer: soap
  lr: 0.008
  critic: [48, 48]
  critic_by_part: true
  critic_lr: 0.012
  gamma: 0.915
  gae_lambda: 0.85
  huber: 0.025 # a jump of the setpoint cannot be foreseen, and would drown the critic's other errors
  compress_advantages: true # and the actor's other advantages
  initial_std: 1.0
  final_std: 0.3 # a learned one falls too soon
  gain_penalty: 0.011
  kl_target: 0.03
  beta: 0.7
  validations: 0
