# @package _global_
steps: 4_000_000
reward:
  spin: 0.001 # without it, a few throws end in a tumble
