# @package _global_
# Chosen once a word edits the problem. It is among Hydra's groups to stay out of jobs' names.
