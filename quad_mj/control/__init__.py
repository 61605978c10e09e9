"""Controllers: sensors in, four throttles out."""
