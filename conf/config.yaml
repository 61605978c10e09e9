defaults:
  - _self_
  - airframe: racer
  - imu: study
  - world: perfect
  - reward: tuned # before task: Hydra reads this list backwards, and rewards depend on the task
  - family: rate
  - task: rate
  - agent: ppo_penalty
  - optional recipe: ${family}_${agent} # what suits this agent on this task
  - optional world_recipe: ${family}_${agent}_${world} # and in this world
  - experiment: null
  - override hydra/launcher: joblib
  - override hydra/job_logging: disabled
  - override hydra/hydra_logging: disabled

reward_terms: {} # your own, as in +reward_terms.heat=my_lab:heat
observation_terms: {} # more inputs for the actor
critic_terms: {} # and for the critic alone
terminations: {} # more ways for an episode to end
seed: 0
steps: 1_000_000 # env steps to train for; each recipe sets its own
threads: null # all cores, shared among a sweep's jobs
device: cpu
checkpoint_seconds: 30

hydra:
  output_subdir: null # Hydra would write over whatever the folder holds
  run:
    dir: "" # a new folder under outputs/
  sweep:
    dir: ""
  job:
    chdir: false
