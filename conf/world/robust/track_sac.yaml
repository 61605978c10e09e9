# @package _global_
task:
  lateness_s: 0.01 # the world's average, which the baselines know too
  rotor_lag_s: 0.025 # for the crafts with the slowest rotors
