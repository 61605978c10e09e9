# @package _global_
steps: 3_000_000
