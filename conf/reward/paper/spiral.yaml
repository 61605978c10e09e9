# The sizes of the study's weights. Those of velocity and body_rate are ours.
tracking: 2.0
position: 0.0
guidance: 0.0
yaw: 0.0
yaw_overshoot: 0.0
velocity: 0.25
body_rate: 0.1
smoothness: 0.5
safety: 3.0
effort: 0.0
crash: 0.0
