"""Free flight along a trajectory."""
