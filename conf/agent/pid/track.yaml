# @package _global_
agent:
  gains: # pole-placed, for the cruiser; they are scaled for another airframe
    x: [4, 0.05, 3.2] # Kp, Ki, Kd
    y: [4, 0.05, 3.2]
    z: [4, 0.05, 3.2]
    roll: [5, 0.8] # Kp, Kd
    pitch: [5, 0.8]
    yaw: [0.9, 0.48]
