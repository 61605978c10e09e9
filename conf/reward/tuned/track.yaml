closeness: 3.0
yaw: 0.2
tilt: 12.0
action_change: 0.05
spin: 0.0015 # with less damping, PPO tracks closer and flips on some zigzags
crash: 150.0 # as bad as staying 10 m away for ever, at a discount of 0.98
