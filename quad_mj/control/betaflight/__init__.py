"""Betaflight's rate controller, and the settings that a log's header gives it."""
