_target_: quad_mj.agents.rl_games.RlGames
name: rl_games
action: motors # or gains
start_gains: pid_tuned
envs: 256
actor: [32, 32]
critic: [64, 64]
actor_bias: false
memory: 0 # only bptt and our PPOs can train one
actor_network: # also takes activation (relu, elu or tanh) and layer_norm
  _target_: quad_mj.agents.networks.Mlp
critic_network:
  _target_: quad_mj.agents.networks.Mlp
validations: 8
initial_std: 0.4

config: # rl-games' own settings, under its own names
  horizon_length: 16
  minibatch_size: 1024
  mini_epochs: 4
  gamma: 0.95
  tau: 0.8 # the λ of the advantages
  learning_rate: 0.005
  lr_schedule: linear # adaptive, or null for a constant rate
  schedule_type: legacy # the rate changes after each minibatch; standard: after each pass
  kl_threshold: 0.016 # for lr_schedule=adaptive
  weight_decay: 0.0
  e_clip: 0.3
  use_smooth_clamp: false
  clip_value: false
  critic_coef: 1.0
  entropy_coef: 0.0
  bounds_loss_coef: 0.0
  bound_loss_type: bound # or regularisation
  truncate_grads: true
  grad_norm: 1.0
  normalize_input: false # with it, zero error no longer gives zero action
  normalize_value: true
  normalize_advantage: true
  value_bootstrap: true # at a time-out
  clip_actions: false # the env clips them, and may charge for the excess
