_target_: my_lab.learner.RandomSearch
name: random_search
envs: 128
lr: 0.2
spread: 0.1
horizon: 50
