# What `quad-mj COMMAND --help` prints under the options.
train: |-
  keys:
    task=rate|spiral|track    trajectory=NAME|FILE|my_lab:path
    agent=ppo_penalty|ppo_clip|rl_games|sac|ddpg_pid|bptt, or one that does not learn:
          pid|pid_zn|pid_tuned|linear|geometric|geometric_preview|indi|mpc|
          betaflight|betaflight_tuned|custom
    reward=tuned|paper        reward.<term>=WEIGHT   +reward_terms.<term>=my_lab:function
    world=perfect|robust      airframe=racer|cruiser|nf1|crazyflie|five_inch   airframe.mjcf=FILE
    experiment=robust|agile|flight|paper_ppo|paper_sac|paper_ddpg|search_rewards
    seed=N   steps=N   threads=N   device=cpu|cuda   hydra.run.dir=DIR   hydra.sweep.dir=DIR

  examples:
    quad-mj train task=spiral agent=ddpg_pid
    quad-mj train -m reward.oscillation=0,0.1,1 seed=0,1,2
eval: |-
  keys:
    airframe=NAME   airframe.mjcf=FILE   world=NAME   world.<key>=X   imu.<key>=X   threads=N
    setpoints=FILE     replay a flight log; with throttle=pilot, on the log's own throttle
    inner=CONTROLLER   a rate controller in place of the cascade's attitude PD
