# @package _global_
steps: null # a number here takes the place of agent.generations
agent:
  _target_: quad_mj.training.tuning.Tuned
  name: linear
  search: quad_mj.tasks.rate.linear:search
  generations: 50
  population: 16
  flights: 16 # that each candidate flies in a generation
  chatter_budget: 0.006
