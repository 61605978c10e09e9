"""The env and the rollout, written once, and a folder for each task."""
