# One Slurm array for the sweep. Add your own: hydra.launcher.partition=… hydra.launcher.account=…
defaults:
  - submitit_slurm

cpus_per_task: 2
mem_gb: 4
timeout_min: 60
max_num_timeout: 24 # at its time limit a job checkpoints and is requeued, at most this often
array_parallelism: 64
