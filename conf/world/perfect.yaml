# Each craft draws its own values, evenly within these spreads, at every reset.
mass: 0.0 # ± this fraction
inertia: 0.0 # ± this fraction, for each axis
cog_m: 0.0 # the centre of gravity lies up to this far to the side
rotor: 0.0 # ± this fraction of thrust and torque, for each rotor
lag: 0.0 # ± this fraction
delay_s: 0.0 # throttles arrive up to this late, in whole steps
gyro_noise_deg_s: 0.0 # up to this much more deviation
gyro_bias_deg_s: 0.0 # ± this much more bias, for each axis
drag: 0.0 # up to this many times MuJoCo's drag on the inertia box, in sea-level air
rotor_drag_1_s: 0.0 # up to this much more rotor drag, at hover, in free flight
wind_m_s: 0.0 # a steady, level wind of up to this speed
gust_m_s: 0.0 # the deviation of gusts, which last about a second
rotor_inertia: 0.0 # up to 1 + this times larger or smaller
battery: 0.0 # the voltage is up to this fraction lower
vibration: 0.0 # up to this fraction more of the airframe's own gyro noise
# The state estimate, in free flight.
position_noise_m: 0.0 # the deviation, for each axis
velocity_noise_m_s: 0.0
attitude_noise_deg: 0.0
estimate_delay_s: 0.0 # it is up to this late
