_target_: quad_mj.tasks.rate.firmware.Firmware
name: betaflight
tune: log # the fitted airframe's, else a replayed log's, else the defaults; or defaults, always
set: {} # changes to that tune, under the firmware's names: +agent.set.p_roll=61
