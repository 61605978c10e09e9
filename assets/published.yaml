# What the two studies report, under our metric keys.
rate:
  airframe: racer
  propeller: {density: 1.1986, diameter: 0.133, k_t: 1.920e-6, k_q: 1.781e-7}
  labels: {ppo_penalty: study's PPO, sac: study's SAC, pid: study's PID}
  rows: # roll, pitch, yaw and the average as printed
    ppo_penalty:
      rise_ms: [34, 25, 57, 38.7]
      settling_ms: [87, 90, 57, 78]
      overshoot_pct: [54.8, 40.3, 4.2, 33.1]
      steady_state_pct: [0.07, 0.54, 1.56, 0.72]
      mae_deg_s: [0.33, 0.56, 0.92, 0.6]
      mse_deg2_s2: [2.11, 9.05, 18.69, 9.95]
    sac:
      rise_ms: [70, 74, 194, 112.7]
      settling_ms: [348, 480, 273, 363]
      overshoot_pct: [67.4, 112.7, 27, 69]
      steady_state_pct: [2.75, 4.68, 5.32, 4.25]
      mae_deg_s: [7.98, 4.55, 6.56, 6.36]
      mse_deg2_s2: [578.87, 85.43, 156.08, 273.46]
    pid:
      rise_ms: [82, 64, 105, 86.7]
      settling_ms: [227, 208, 105, 180]
      overshoot_pct: [80.3, 104.9, 4.98, 63.4]
      steady_state_pct: [0.75, 0.26, 1.17, 0.73]
      mae_deg_s: [7.08, 4.71, 7.58, 6.26]
      mse_deg2_s2: [644.31, 281.29, 647.83, 524.48]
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
