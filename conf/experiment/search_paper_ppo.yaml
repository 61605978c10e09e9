# @package _global_
# A search over what the rate study leaves out of its PPO, on short runs and a seed of its own.
defaults:
  - paper_ppo
  - _self_
  - override /hydra/sweeper: optuna

seed: 10
steps: 1_500_000
hydra:
  sweeper:
    direction: minimize
    n_trials: 10
    n_jobs: 1
    sampler:
      seed: 0
      n_startup_trials: 5
    params:
      task.commands: choice(pulse, steps)
      task.knees.error_deg_s: tag(log, interval(2, 20))
      task.knees.change_deg_s: tag(log, interval(0.7, 4))
      reward.oscillation: tag(log, interval(0.002, 0.03))
      agent.kl_target: tag(log, interval(0.01, 0.06))
      agent.gae_lambda: interval(0.8, 0.95)
      agent.final_std: tag(log, interval(0.015, 0.06))
