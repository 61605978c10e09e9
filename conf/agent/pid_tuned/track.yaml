# @package _global_
agent:
  generations: 40
  population: 12
  flights: 32
