# What is added to each of the generalist's drawn crafts. Their range covers mass, inertia and lag.
defaults:
  - robust
  - _self_

mass: 0.1
inertia: 0.15
lag: 0.15
cog_m: 0.005
rotor_drag_1_s: 0.0
delay_s: 0.015
estimate_delay_s: 0.04
