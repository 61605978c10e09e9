# @package _global_
task:
  lateness_s: 0.01 # the world's average, which the baselines know too
  rotor_lag_s: 0.025 # for the crafts with the slowest rotors
steps: 8_000_000
reward: # more damping, for the crafts that turn slowest and learn their state latest
  spin: 0.01
  action_change: 0.1
