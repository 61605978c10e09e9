# @package _global_
# Chooses the recipes and the reward weights, so that a task of your own can share ours.
