# The study's five terms. It gives no weights, so these are ours.
tracking: 1.0
log_tracking: 0.0
overshoot: 0.0
collective: 0.0
oscillation: 0.02
min_output: 0.0001
oversaturation: 0.001
passive: 0.01
