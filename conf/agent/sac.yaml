_target_: quad_mj.agents.sac.Sac
name: sac
action: motors # or gains
start_gains: pid_tuned
envs: 64
gamma: 0.95
actor: [32, 32]
critic: [64, 64]
actor_bias: false
memory: 0 # only bptt and our PPOs can train one
actor_network: # also takes activation (relu, elu or tanh) and layer_norm
  _target_: quad_mj.agents.networks.Mlp
critic_network:
  _target_: quad_mj.agents.networks.Mlp
compile: auto # true or false; auto compiles the update if the run is long enough to gain
anneal: true
validations: 5

actor_lr: 0.002
critic_lr: 0.003
tau: 0.02
buffer: 200_000
batch: 256
updates: 1 # gradient steps for each step of all envs
lag: 8 # actor and critic learn side by side, and swap weights at least this often; 0 is in turn
n_step: 3
warmup: 2000 # env steps before the first update
critic_warmup: 0 # updates before the actor learns
reward_knee: null # with a number, the critics learn from asinh(reward / knee)
reward_scale: 1.0 # and from that times this
huber: null # with a number, errors of the critic beyond it count linearly
crash_absorbs: false # a crash goes on paying its last reward for ever

temperature: 0.05 # at the start
target_entropy: -1.5 # for each action
initial_std: 0.2
