"""Learners. They see a Gymnasium vector env and know nothing of quadrotors."""
