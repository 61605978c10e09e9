# A controller of your own, as an agent that can be swept.
_target_: quad_mj.tasks.baseline.Custom
name: ${.code}
code: ??? # as in my_lab:Mine
options: {} # keywords for its class, beside the airframe
