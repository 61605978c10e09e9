# @package _global_
# A search over what the rate study leaves out of its PPO, on short runs and a seed of its own.
defaults:
  - paper_ppo
  - _self_
  - override /hydra/sweeper: optuna

seed: 10
steps: 2_000_000
hydra:
  sweeper:
    direction: minimize
    n_trials: 5
    n_jobs: 1
    sampler:
      seed: 0
      n_startup_trials: 4
    params:
      task.knees.error_deg_s: tag(log, interval(3, 12))
      task.knees.change_deg_s: tag(log, interval(1, 3))
      reward.oscillation: tag(log, interval(0.002, 0.02))
      agent.gae_lambda: interval(0.9, 0.98)
      agent.return_knee: tag(log, interval(0.02, 0.5))
