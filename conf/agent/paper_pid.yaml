# The fixed PID that the task's study compares with.
defaults:
  - pid
  - _self_

name: paper_pid
