# All that a builder needs to know. The rest is estimated, and printed.
mass_kg: 0.65
arm_m: 0.113
propeller_diameter_m: 0.13
motor_kv: 1950
cells: 6
