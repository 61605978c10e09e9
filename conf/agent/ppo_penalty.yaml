_target_: quad_mj.agents.ppo.Ppo
name: ppo_penalty
action: motors # or gains
start_gains: pid_tuned # what an action of zero means for gains: pid_tuned, pid or paper_pid
envs: 128
gamma: 0.96
actor: [32, 32]
critic: [64, 64]
actor_bias: false # without biases, zero error gives zero action
memory: 0 # units of a recurrent actor, for each rotor
actor_network: # also takes activation (relu, elu or tanh) and layer_norm
  _target_: quad_mj.agents.networks.Mlp
critic_network:
  _target_: quad_mj.agents.networks.Mlp
compile: auto # true or false; auto compiles the update if the run is long enough to gain
anneal: true # learning rates fall linearly
validations: 0 # keep the best of this many policies on the validation set; 0 keeps the last

loss: penalty
optimizer: adam # or sgd, or soap
lr: 0.006
critic_lr: null # the same as lr
horizon: 16
minibatch: 512
epochs: 3
gae_lambda: 0.8
initial_std: 0.5
final_std: null # learned; with a number, the deviation falls geometrically to it
return_knee: null # with a number, the critic learns asinh(return / knee)
huber: null # with a number, errors of the critic beyond it count linearly
compress_advantages: false # by asinh, for a reward that spans decades
critic_by_part: false # like the actor, one critic serves each axis or rotor, and their values are averaged
max_grad_norm: 1.0
kl_target: 0.03
beta: 1.0 # the KL penalty at the start
beta_factor: 0.7 # β is divided by it after a high KL, multiplied after a low one
clip: 0.2 # for loss=clip
gain_penalty: 0.0 # on |mean action|² / |observation|²
