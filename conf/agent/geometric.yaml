# @package _global_
steps: null # a number here takes the place of agent.generations
agent:
  _target_: quad_mj.training.tuning.Tuned
  name: geometric
  search: quad_mj.tasks.track.searches:geometric
  generations: 28
  more_in_model: 3 # times as many, where the model flies the candidates
  population: 12
  flights: 16 # that each candidate flies in a generation
  chatter_budget: null
