_target_: quad_mj.tasks.rate.ziegler_nichols.ZieglerNichols
name: pid_zn
