# @package _global_
steps: null # a number here takes the place of agent.generations
agent:
  _target_: quad_mj.training.tuning.Tuned
  name: geometric_preview
  search: quad_mj.training.baselines:preview_search # on the tuned geometric's gains
  generations: 6 # few, for two numbers
  population: 6
  flights: 16 # that each candidate flies in a generation
  chatter_budget: null
