_target_: quad_mj.agents.ddpg.Ddpg
name: ddpg_pid
action: gains # or motors
start_gains: pid_tuned
envs: 64
gamma: 0.97
actor: [64, 64]
critic: [64, 64]
actor_bias: false
memory: 0 # only bptt and our PPOs can train one
actor_network: # also takes activation (relu, elu or tanh) and layer_norm
  _target_: quad_mj.agents.networks.Mlp
critic_network:
  _target_: quad_mj.agents.networks.Mlp
compile: auto # true or false; auto compiles the update if the run is long enough to gain
anneal: true
validations: 10

actor_lr: 0.0003
critic_lr: 0.002
tau: 0.02
buffer: 300_000
batch: 256
updates: 1
lag: 8 # actor and critic learn side by side, and swap weights at least this often; 0 is in turn
n_step: 8
warmup: 5000
critic_warmup: 3000
reward_knee: null # with a number, the critic learns from asinh(reward / knee)
reward_scale: 1.0 # and from that times this
huber: null # with a number, errors of the critic beyond it count linearly
crash_absorbs: false # a crash goes on paying its last reward for ever

noise: 0.3 # deviation of the Ornstein-Uhlenbeck noise
noise_theta: 0.1 # the share of it that fades in a step
action_decay: 0.3 # pulls the actor towards the starting gains
variance_penalty: 0.0 # pulls each state's action towards the mean over states
policy_tau: null # with a number, the result is an average of the actor, which trails it at this rate
