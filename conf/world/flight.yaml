# What a fit may get wrong, and what changes in a day of flying.
defaults:
  - perfect
  - _self_

inertia: 0.2
rotor: 0.1
lag: 0.2
rotor_inertia: 1.0
battery: 0.15
vibration: 0.5
delay_s: 0.003
