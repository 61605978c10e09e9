# @package _global_
agent:
  generations: 50
  population: 12
  flights: 48
