# The sweep behind each folder here, in the words of `quad-mj train -m`.
sweeps:
  rate_fixed: task=rate agent=pid_tuned,pid,pid_zn,linear
  spiral_fixed: task=spiral agent=pid_tuned,pid,geometric,paper_pid
  rate: task=rate agent=sac,ddpg_pid,ppo_penalty,ppo_clip seed=0,1,2,3,4
  spiral: task=spiral agent=ddpg_pid,sac,ppo_penalty seed=0,1,2,3,4
  chatter: agent=pid_tuned agent.chatter_budget=0.0025,0.005,0.01,0.07
  robust: world=robust task.commands=pilot reward.overshoot=0.7 seed=0,1,2,3,4
  robust_linear: agent=linear world=robust
  robust_pid: agent=pid_tuned world=robust agent.chatter_budget=0.007,0.02
  track_fixed: task=track agent=mpc,indi,geometric,pid_tuned,geometric_preview
  track: task=track agent=ppo_penalty,sac,bptt seed=0,1,2,3,4
  track_gains: task=track agent=ddpg_pid
  track_robust_fixed: task=track world=robust agent=mpc,indi,geometric,pid_tuned,geometric_preview
  track_robust: task=track world=robust agent=ppo_penalty,bptt seed=0,1,2,3,4
  airframes_fixed: task=track airframe=crazyflie,racer agent=geometric
  airframes: task=track airframe=crazyflie,racer seed=0,1,2
  ablation: >-
    task=track +ablation=whole,no_preview,no_integral,no_estimates,rates seed=0,1,2
    steps=2000000 agent.minibatch=1024 agent.epochs=3 agent.validations=0
  agile: experiment=agile seed=0,1,2,3,4
  agile_robust: experiment=agile world=robust seed=0,1,2,3,4
  agile_fixed: experiment=agile agent=mpc,indi,geometric,geometric_preview
  agile_robust_fixed: experiment=agile world=robust agent=mpc,indi,geometric,geometric_preview
presets: # trained only with --presets
  paper_ppo: experiment=paper_ppo seed=0,1,2
  paper_sac: experiment=paper_sac seed=0,1,2
  paper_ddpg: experiment=paper_ddpg seed=0,1,2
