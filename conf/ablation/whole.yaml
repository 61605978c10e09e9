# @package _global_
# The policy as it is, to compare the others with.
