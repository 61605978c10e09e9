closeness: 3.0
yaw: 0.3
tilt: 3.0
action_change: 0.05
spin: 0.002
crash: 20.0
