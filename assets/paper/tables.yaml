# What the tables of `quad-mj paper` hold. The sweeps that they name are in sweeps.yaml.
beside: # each of a study's controllers, with ours that stand beside it
  rate:
    ppo_penalty: [paper_ppo, ppo_penalty]
    sac: [paper_sac, sac]
    pid: [pid, pid_zn, pid_tuned]
  spiral:
    pid: [paper_pid, pid, pid_tuned, geometric]
    ddpg_pid: [paper_ddpg, ddpg_pid, ppo_penalty, sac]

by_axis: # a table for each of these metrics of the rate benchmark
  rise_ms: Rise time (ms)
  settling_ms: Settling time (ms)
  overshoot_pct: Overshoot (%)
  steady_state_pct: Steady-state error (%)
  mae_deg_s: Mean absolute error (deg/s)
  mse_deg2_s2: Mean square error (deg²/s²)

budgets: # rate controllers, by their chatter budgets
  rate_chatter: {title: The tuned PID at each chatter budget, sweeps: [chatter]}
  rate_robust:
    title: Rate benchmark over 256 drawn racers
    sweeps: [robust, robust_linear, robust_pid]

recovery: # the columns of spiral_recovery
  roll_rise_s: roll rise (s)
  roll_overshoot_pct: roll overshoot (%)
  pitch_rise_s: pitch rise (s)
  pitch_overshoot_pct: pitch overshoot (%)
  chatter: chatter

medians: # on the track task. `by` are settings that sort the rows, and name them beside the agent
  track_summary: {title: Track benchmark, sweeps: [track_fixed, track, track_gains]}
  track_robust: {title: In the robust world, sweeps: [track_robust_fixed, track_robust]}
  track_airframes:
    title: On other airframes
    sweeps: [airframes_fixed, airframes]
    by: [airframe.name]
  agile: {title: Agile benchmark, sweeps: [agile_fixed, agile]}
  agile_robust: {title: "Agile, in the robust world", sweeps: [agile_robust_fixed, agile_robust]}

ablated: # the rows of track_ablation, by the setting that sets each apart
  task.preview_s: no preview
  task.integral: no integral
  task.disturbances: no estimates
  agent.action: rates for motors
