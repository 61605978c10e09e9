defaults:
  - /weights@_here_: ${family}_paper
