# The weights are in tuned/, in a file for each task.
defaults:
  - tuned@_here_: ${family}
