# What the two studies report, under our metric keys.
rate:
  airframe: racer
  propeller: {density: 1.1986, diameter: 0.133, k_t: 1.920e-6, k_q: 1.781e-7}
  labels: {ppo_penalty: study's PPO, sac: study's SAC, pid: study's PID}
  rows: # a key with no axis is the average, as printed
    ppo_penalty:
      rise_ms_roll: 34
      rise_ms_pitch: 25
      rise_ms_yaw: 57
      rise_ms: 38.7
      settling_ms_roll: 87
      settling_ms_pitch: 90
      settling_ms_yaw: 57
      settling_ms: 78
      overshoot_pct_roll: 54.8
      overshoot_pct_pitch: 40.3
      overshoot_pct_yaw: 4.2
      overshoot_pct: 33.1
      steady_state_pct_roll: 0.07
      steady_state_pct_pitch: 0.54
      steady_state_pct_yaw: 1.56
      steady_state_pct: 0.72
      mae_deg_s_roll: 0.33
      mae_deg_s_pitch: 0.56
      mae_deg_s_yaw: 0.92
      mae_deg_s: 0.6
      mse_deg2_s2_roll: 2.11
      mse_deg2_s2_pitch: 9.05
      mse_deg2_s2_yaw: 18.69
      mse_deg2_s2: 9.95
    sac:
      rise_ms_roll: 70
      rise_ms_pitch: 74
      rise_ms_yaw: 194
      rise_ms: 112.7
      settling_ms_roll: 348
      settling_ms_pitch: 480
      settling_ms_yaw: 273
      settling_ms: 363
      overshoot_pct_roll: 67.4
      overshoot_pct_pitch: 112.7
      overshoot_pct_yaw: 27
      overshoot_pct: 69
      steady_state_pct_roll: 2.75
      steady_state_pct_pitch: 4.68
      steady_state_pct_yaw: 5.32
      steady_state_pct: 4.25
      mae_deg_s_roll: 7.98
      mae_deg_s_pitch: 4.55
      mae_deg_s_yaw: 6.56
      mae_deg_s: 6.36
      mse_deg2_s2_roll: 578.87
      mse_deg2_s2_pitch: 85.43
      mse_deg2_s2_yaw: 156.08
      mse_deg2_s2: 273.46
    pid:
      rise_ms_roll: 82
      rise_ms_pitch: 64
      rise_ms_yaw: 105
      rise_ms: 86.7
      settling_ms_roll: 227
      settling_ms_pitch: 208
      settling_ms_yaw: 105
      settling_ms: 180
      overshoot_pct_roll: 80.3
      overshoot_pct_pitch: 104.9
      overshoot_pct_yaw: 4.98
      overshoot_pct: 63.4
      steady_state_pct_roll: 0.75
      steady_state_pct_pitch: 0.26
      steady_state_pct_yaw: 1.17
      steady_state_pct: 0.73
      mae_deg_s_roll: 7.08
      mae_deg_s_pitch: 4.71
      mae_deg_s_yaw: 7.58
      mae_deg_s: 6.26
      mse_deg2_s2_roll: 644.31
      mse_deg2_s2_pitch: 281.29
      mse_deg2_s2_yaw: 647.83
      mse_deg2_s2: 524.48
spiral:
  airframe: cruiser
  labels: {ddpg_pid: study's DDPG, pid: study's PID}
  rows:
    pid: {yaw_rise_s: 2.5, yaw_overshoot_pct: 15, yaw_steady_state_rad: 0.05}
    ddpg_pid: {yaw_rise_s: 1.8, yaw_overshoot_pct: 5, yaw_steady_state_rad: 0.01}
  episode_rewards: # the first and the last episode, and then the reward from and to
    - [1, 50, -120, -90]
    - [51, 150, -90, -50]
    - [151, 380, -50, -45]
    - [381, 500, -45, -44]
