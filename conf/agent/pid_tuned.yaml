name: pid_tuned
kind: cma
chatter_budget: 0.02 # on the rate task
population: 16
flights: 16 # that each candidate flies in a generation
