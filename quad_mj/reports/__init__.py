"""Comparing many runs: groups of seeds, their tables and their figures."""
