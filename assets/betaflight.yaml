# Betaflight's settings, and what it takes to read them and its flight modes from any version's log.

options: # all of a tune but its gains, in the firmware's names and units: [default in 4.5, least, most]
  release: [4.5, 0, null] # 4.3, 2025.12 and 2026.6 changed formulas
  pidsum_limit: [500, 100, 1000]
  pidsum_limit_yaw: [400, 100, 1000]
  iterm_relax: [1, 0, 4] # off, roll and pitch, or all (2 and 4)
  iterm_relax_type: [1, 0, 1] # by the gyro, or the setpoint
  iterm_relax_cutoff: [15, 1, 100]
  iterm_windup: [80, 0, 100] # I's limit, in percent of the sum's
  anti_gravity_gain: [80, 0, 255]
  anti_gravity_p_gain: [100, 0, 255]
  anti_gravity_cutoff_hz: [5, 1, 100]
  d_max_gain: [37, 0, 100]
  d_max_advance: [20, 0, 255]
  dterm_lpf1_type: [0, 0, 3] # PT1, biquad, PT2 or PT3
  dterm_lpf1_static_hz: [75, 0, 4000] # 0 turns a filter off
  dterm_lpf1_dyn_min_hz: [75, 0, 4000]
  dterm_lpf1_dyn_max_hz: [150, 0, 4000]
  dterm_lpf1_dyn_expo: [5, 0, 10]
  dterm_lpf2_type: [0, 0, 3]
  dterm_lpf2_static_hz: [150, 0, 4000]
  yaw_lowpass_hz: [100, 0, 4000]
  feedforward_smooth_factor: [65, 0, 95]
  feedforward_averaging: [1, 0, 3]
  feedforward_transition: [0, 0, 100]
  feedforward_yaw_hold_gain: [0, 0, 100]
  feedforward_yaw_hold_time: [100, 0, 255] # in ms
  tpa_mode: [1, 0, 2] # 1 lowers D alone, and the others P too
  tpa_rate: [65, 0, 100]
  tpa_breakpoint: [1350, 750, 2250]
  idle: [0.055, 0, 0.3] # the lowest motor command
  dyn_idle_min_rpm: [0, 0, 255] # any but 0 takes the idle out of the throttle's range
  motor_output_limit: [100, 31, 100]
  thrust_linear: [0, 0, 150]
  vbat_sag_compensation: [0, 0, 150]
  vbat_warning_cell_voltage: [350, 200, 500] # in hundredths of a volt
  vbat_sag_cell_voltage: [380, 0, null] # at hover

before_4_3: # each setting's earlier name
  d_max_gain: d_min_gain
  d_max_advance: d_min_advance
  dterm_lpf1_type: dterm_filter_type
  dterm_lpf1_static_hz: dterm_lowpass_hz
  dterm_lpf1_dyn_hz: dterm_lowpass_dyn_hz
  dterm_lpf2_type: dterm_filter2_type
  dterm_lpf2_static_hz: dterm_lowpass2_hz
  gyro_lpf1_type: gyro_lowpass_type
  gyro_lpf1_static_hz: gyro_lowpass_hz
  gyro_lpf1_dyn_hz: gyro_lowpass_dyn_hz
  gyro_lpf2_type: gyro_lowpass2_type
  gyro_lpf2_static_hz: gyro_lowpass2_hz
  ff_weight: feedforward_weight
  feedforward_boost: ff_boost
  feedforward_smooth_factor: ff_smooth_factor

defaults_since: # the releases of a year, where they differ from those of 4.5
  2025: {feedforward_yaw_hold_gain: 15}
  2026: {d_max_gain: 0, d_max_advance: 35}

switches: # each is modelled only at 0; those listed after it must be on too, or it has no effect
  use_integrated_yaw: []
  abs_control_gain: []
  vbat_pid_gain: []
  dterm_notch_hz: [dterm_notch_cutoff]
  tpa_curve_type: []
  tpa_low_always: [tpa_low_rate]

tune_lines: # only these lines of a header are kept, so that no position, date or name reaches an output
  - firmware (type|revision)|looptime|\w+_denom|features|blackbox_high_resolution
  - (roll|pitch|yaw)pid|pidatminthrottle|deadband|rates\w*|rate_limits
  - motoroutput|(min|max)throttle|vbatcellvoltage|acc_(1g|lpf|limit)\w*
  - (d|dterm|dyn|gyro|yaw|rpm|iterm|ff|feedforward|anti_gravity|abs_control|tpa|pidsum|pid)_\w+
  - (thr|thrust|throttle|airmode|mixer|motor|dshot|rc|vbat_(sag|pid)|use_integrated)_\w+

# Lost bytes can take whole lines, or splice two into one that looks sound. From its version on, a
# header has so many lines of each pattern, by their older or newer names, each with so many numbers.
expected_lines:
  - {since: [4, 2], lines: 5, numbers: 3, keys: "(roll|pitch|yaw)PID|d_m(in|ax)|(ff|feedforward)_weight"}
  - {since: [4, 2], lines: 3, numbers: 2, keys: "(gyro|dterm)_(lpf1|lowpass)_dyn_hz|motorOutput"}
  - {since: [4, 2], lines: 8, numbers: 1, keys: "(gyro|dterm)_(lpf[12]_static_hz|lowpass2?_hz|(lpf|lowpass|filter)[12]?_type)"}
  - {since: [4, 2], lines: 13, numbers: 1, keys: "looptime|pid_process_denom|tpa_(rate|breakpoint)|d_m(in|ax)_(gain|advance)\
      |yaw_lowpass_hz|iterm_relax(_cutoff)?|anti_gravity_gain|(ff|feedforward)_boost|pidsum_limit(_yaw)?"}
  - {since: [4, 3], lines: 4, numbers: 1, keys: "feedforward_(averaging|smooth_factor|jitter_factor)|motor_output_limit"}
  - {since: [4, 3], lines: 2, numbers: 1, keys: "dyn_idle_min_rpm|motor_poles", only_with: dshot_bidir}

levelling_bits: # angle and horizon mode; then failsafe, rescue, and the holding of altitude or position
  - {since: [0, 0], bits: [1, 2]}
  - {since: [4, 0], bits: [1, 2, 6, 7]}
  - {since: [4, 6], bits: [1, 2, 4, 8, 9, 10]}
  - {since: [2026, 6], bits: [1, 2, 4, 8, 9, 10, 11]}

# The same modes in a CSV. Most builds of blackbox_decode take the names from a list that is one bit
# out: they call arming ANGLE_MODE, angle HORIZON_MODE, horizon MAG, and rescue UNUSED or AUTOTUNE.
levelling_names: \b(?:ANGLE|HORIZON(?:_MODE)?|ANGLE_MODE\|MAG|UNUSED|AUTOTUNE|ALTHOLD|POSHOLD|GPSRESCUE|FAILSAFE|AUTOPILOT)\b
