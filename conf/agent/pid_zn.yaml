name: pid_zn
kind: ziegler_nichols
