"""Learned controllers: all that surrounds a network, for each task."""
