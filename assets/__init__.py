"""Airframes, the scene and the shipped controllers."""
