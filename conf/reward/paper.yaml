defaults:
  - /weights@_here_: ${task}_paper
