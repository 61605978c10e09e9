# The same learner as ppo_penalty, with the same settings everywhere, so that only the loss differs.
defaults:
  - ppo_penalty
  - _self_

name: ppo_clip
loss: clip
