# @package _global_
steps: 12_000_000 # with a third of this, loops are a fifth further off
