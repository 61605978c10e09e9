"""What makes `sim.rotor` a plugin of MuJoCo."""
