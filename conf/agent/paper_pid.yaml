# The fixed PID that the task's study compares with.
_target_: quad_mj.tasks.baseline.FixedPid
name: paper_pid
gains: {} # each task's are in paper_pid/
