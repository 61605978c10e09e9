# The names of format 1 beside today's, for quad_mj/saved/migrations/format_1.py.
tasks: # by task.name
  rate: quad_mj.tasks.rate.task.RateTask
  spiral: quad_mj.tasks.track.spiral.SpiralTask
baselines: # by agent.kind
  fixed: quad_mj.tasks.baseline.FixedPid
  ziegler_nichols: quad_mj.tasks.rate.ziegler_nichols.ZieglerNichols
  cma: quad_mj.training.tuning.Tuned
learners: # by agent.kind
  ppo: quad_mj.agents.ppo.Ppo
  sac: quad_mj.agents.sac.Sac
  ddpg: quad_mj.agents.ddpg.Ddpg
scalars: # a number in a learner's state, and where format 1 kept it
  beta: counters/beta
  kl: counters/kl
  value_loss: counters/value_loss
  return_scale.mean: value_scale/running_mean
  return_scale.variance: value_scale/running_var
  return_scale.count: value_scale/count
  actor_optimizer.steps: actor/steps
  critic_optimizer.steps: critic/steps
  temperature_optimizer.steps: temperature/steps
vectors: # a module, and where format 1 kept all its parameters as one vector
  actor: actor/parameters
  critic: critic/parameters
  temperature: temperature/parameters
  target_actor: target_actor
  target_critic: target_critic
