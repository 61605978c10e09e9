# @package _global_
# A search over what the spiral study leaves out of its DDPG, on a seed of its own.
defaults:
  - paper_ddpg
  - _self_
  - override /hydra/sweeper: optuna

seed: 10
hydra:
  sweeper:
    direction: minimize
    n_trials: 4
    n_jobs: 1
    sampler:
      seed: 1
    params:
      agent.reward_knee: tag(log, interval(0.015, 0.06))
      agent.action_decay: tag(log, interval(0.2, 0.8))
      agent.noise: interval(0.1, 0.2)
      reward.velocity: tag(log, interval(0.1, 2))
