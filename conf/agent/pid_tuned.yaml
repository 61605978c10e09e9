# @package _global_
steps: null # a number here takes the place of agent.generations
agent:
  _target_: quad_mj.training.tuning.Tuned
  name: pid_tuned
  generations: 87
  population: 16
  flights: 16 # that each candidate flies in a generation
  chatter_budget: 0.02 # on the rate task
