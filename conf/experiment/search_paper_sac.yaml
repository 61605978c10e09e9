# @package _global_
# A search over what the rate study leaves out of its SAC, on short runs and a seed of its own.
defaults:
  - paper_sac
  - _self_
  - override /hydra/sweeper: optuna

seed: 10
steps: 300_000
hydra:
  sweeper:
    direction: minimize
    n_trials: 4
    n_jobs: 1
    sampler:
      seed: 0
    params:
      task.knees.change_deg_s: tag(log, interval(1.5, 6))
      reward.oscillation: tag(log, interval(0.005, 0.2))
      agent.reward_knee: tag(log, interval(0.003, 0.1))
      agent.target_entropy: interval(-1.5, 0)
