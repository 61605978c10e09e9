# What it takes to read Betaflight's settings from the header of any version's log.

before_4_3: # each setting's earlier name
  d_max_gain: d_min_gain
  d_max_advance: d_min_advance
  dterm_lpf1_type: dterm_filter_type
  dterm_lpf1_static_hz: dterm_lowpass_hz
  dterm_lpf1_dyn_hz: dterm_lowpass_dyn_hz
  dterm_lpf2_type: dterm_filter2_type
  dterm_lpf2_static_hz: dterm_lowpass2_hz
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
