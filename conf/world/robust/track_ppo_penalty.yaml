# @package _global_
task:
  lateness_s: 0.01 # the world's average, which the baselines know too
  rotor_lag_s: 0.025 # for the crafts with the slowest rotors
steps: 6_000_000
agent:
  optimizer: soap # the previews and the errors move together, which slows Adam
  critic_by_part: true
  critic: [48, 48]
  return_knee: 3.0
  epochs: 3
  final_std: 0.1
  validations: 4
reward: # more damping, for the crafts that turn slowest and learn their state latest
  spin: 0.01
  action_change: 0.1
