defaults:
  - /weights@_here_: ${family}_tuned
