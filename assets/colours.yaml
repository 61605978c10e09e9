# Each agent's colour in every figure, from Okabe and Ito's palette. Other labels take them in this order.
ppo_penalty: &blue "#0072B2"
sac: &orange "#E69F00"
ddpg_pid: &green "#009E73"
pid_tuned: "#D55E00"
pid: &pink "#CC79A7"
ppo_clip: &sky "#56B4E9"
pid_zn: &grey "#777777"
paper_ppo: *blue
paper_sac: *orange
paper_ddpg: *green
bptt: *green
mpc: *pink
indi: *sky
linear: *grey
geometric: *grey
geometric_preview: *orange
