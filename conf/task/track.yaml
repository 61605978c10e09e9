# @package _global_
defaults:
  - _self_
  - override /airframe: cruiser
  - override /family: track

# The mix of eight, smooth, zigzag, star and spiral, or one of them; loop, throw, or agile, which is
# all of these; a CSV; or my_lab:path.
trajectory: mix
task:
  _target_: quad_mj.tasks.track.task.TrackTask
  name: track
  feedforward: true # the cascade PID adds the reference's own acceleration
  max_tilt_deg: 90.0 # beyond it a flight has crashed; 180 is never, as in loops and throws
  # What an end-to-end policy sees.
  preview_s: [0.08, 0.16, 0.26, 0.4, 0.6] # the reference, this far ahead
  integral: true # of the position error
  disturbances: true # an estimate of the force and torque that the airframe does not explain
  senses_rotors: true # false takes their speeds from a model, for a craft without rpm telemetry
  lateness_s: 0.0 # the state estimate is carried forward by this much
  adapts_lateness: false # true corrects a lateness above 0 in flight, from the attitude and the gyro
  mirrored: true # one network serves all four rotors
  rotor_lag_s: 0.04 # slower rotors are overdriven, to answer with this lag
  inner: null # for agent.action=rates: a run, a shipped name or my_lab:Mine; by default the tuned PID
  flight_s: null # how long your own trajectory is flown: by default 10 s, or a CSV's length
  trajectory: ${trajectory}
