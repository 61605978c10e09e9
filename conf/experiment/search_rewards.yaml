# @package _global_
# A search over reward weights. Each trial is scored on the validation setpoints.
defaults:
  - override /hydra/sweeper: optuna

steps: 600_000
hydra:
  sweeper:
    direction: minimize
    n_trials: 16
    n_jobs: 2
    sampler:
      seed: 0
    params:
      reward.overshoot: interval(0, 3)
      reward.collective: tag(log, interval(2, 20))
      reward.oscillation: tag(log, interval(0.01, 1))
