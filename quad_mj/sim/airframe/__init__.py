"""An airframe's numbers, and the sheets and MJCF files that they come from."""
