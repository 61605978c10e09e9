defaults:
  - ppo_penalty
  - _self_

name: ppo_clip
loss: clip
