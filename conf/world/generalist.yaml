# What is added to each of the generalist's drawn crafts.
defaults:
  - robust
  - _self_

rotor_drag_1_s: 0.2
delay_s: 0.012
estimate_delay_s: 0.03
