tracking: 0.0
log_tracking: 1.0
overshoot: 2.0
collective: 5.0
oscillation: 0.1
min_output: 0.0
oversaturation: 0.0
passive: 0.0
