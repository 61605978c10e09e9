# The weights are in paper/, in a file for each task.
defaults:
  - paper@_here_: ${family}
