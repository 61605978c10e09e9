_target_: quad_mj.tasks.baseline.FixedPid
name: pid
gains: {} # each task's are in pid/
