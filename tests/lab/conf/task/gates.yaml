# @package _global_
defaults:
  - track
  - _self_

task:
  _target_: my_lab.gates.GateRacing
  name: gates
  race_s: 12.0
  preview_s: []
  integral: false
observation_terms:
  gates: my_lab.gates:gates_ahead
terminations:
  missed: my_lab.gates:missed_a_gate
reward_terms:
  progress: my_lab.gates:progress
reward:
  progress: 1.0
  closeness: 0.0
  crash: 100.0
