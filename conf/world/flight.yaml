# What a fit may get wrong, and what changes in a day of flying.
defaults:
  - perfect
  - _self_

inertia: 0.25
rotor: 0.04
lag: 0.25
rotor_inertia: 0.8
battery: 0.15
vibration: 0.5
delay_s: 0.003
