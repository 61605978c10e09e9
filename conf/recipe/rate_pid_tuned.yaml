# @package _global_
steps: 16_000_000
