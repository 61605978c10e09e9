# @package _global_
task:
  preview_s: []
