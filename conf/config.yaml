# Later lines lie over earlier ones. Beside a file such as agent/sac.yaml, the folder agent/sac/ holds
# what differs from task to task.
defaults:
  - _self_
  - airframe: racer
  - imu: study
  - world: perfect
  - reward: tuned # before task: Hydra reads this list backwards, and rewards depend on the task
  - optional family: rate # only a name, with no files: flight and your own tasks go by their base's
  - task: rate
  - agent: ppo_penalty
  - optional agent@_global_: ${agent}/${family}
  - optional reward@_global_: ${reward}/${family}_${agent}
  - optional world@_global_: ${world}/${family}_${agent}
  - hydra/recipe: searched # or general
  - optional airframe@_global_: ${airframe}/${hydra/recipe}_${world}_${task}_${reward}_${agent}
  - experiment: null
  - optional experiment@_global_: ${experiment}/${agent}
  - override hydra/launcher: joblib
  - override hydra/job_logging: none # so our notes show, as in a single run
  - override hydra/hydra_logging: none

reward_terms: {} # your own, as in +reward_terms.heat=my_lab:heat
observation_terms: {} # more inputs for the actor
critic_terms: {} # and for the critic alone
terminations: {} # more ways for an episode to end
seed: 0
steps: 1_000_000 # env steps to train for; each learner sets its own for each task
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
