# @package _global_
steps: 60_000_000
agent:
  population: 12
  flights: 40
