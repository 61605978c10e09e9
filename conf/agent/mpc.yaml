# @package _global_
steps: null # a number here takes the place of agent.generations
agent:
  _target_: quad_mj.training.tuning.Tuned
  name: mpc
  search: quad_mj.tasks.track.searches:mpc
  generations: 8 # few, since each step solves a QP
  population: 8
  flights: 14 # that each candidate flies in a generation
  chatter_budget: null
