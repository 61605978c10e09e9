# @package _global_
reward:
  oscillation: 0.4 # at 0.1, SAC chatters about half as much again as PPO
