# The command line. A command's `handler` lies in quad_mj/commands/, and gets its `arguments` by
# keyword. Their options are those of argparse's add_argument.
shared:
  - &controller {metavar: CONTROLLER, help: "a run folder, rate/ppo_penalty or my_lab:Mine"}
  - &overrides {nargs: "*", metavar: key=value}
  - &out {type: path, metavar: DIR, help: a new or empty folder; by default in outputs/}
  - &force {action: store_true, help: overwrite what is there}
  - &trust {action: store_true, help: let a saved run import the outside code it names}
  - &config_dir {type: path, metavar: DIR, help: a folder of your own config groups}

commands:
  train:
    help: train or tune a controller, and benchmark it
    handler: train:run
    arguments:
      overrides: *overrides
      -m --multirun: {action: store_true, help: sweep over comma-separated values}
      --cfg: {nargs: "?", const: job, choices: [job, hydra, all], help: print the config}
      --config-dir -cd: *config_dir
    epilog: |-
      keys:
        task=rate|spiral|track    trajectory=NAME|FILE|my_lab:path
        agent=ppo_penalty|ppo_clip|rl_games|sac|ddpg_pid|bptt, or one that does not learn:
              pid|pid_zn|pid_tuned|linear|geometric|geometric_preview|indi|mpc|
              betaflight|betaflight_tuned|custom
        reward=tuned|paper        reward.<term>=WEIGHT   +reward_terms.<term>=my_lab:function
        world=perfect|robust      airframe=racer|cruiser|nf1|crazyflie|five_inch   airframe.mjcf=FILE
        experiment=robust|agile|flight|paper_ppo|paper_sac|paper_ddpg|search_rewards
        seed=N   steps=N   threads=N   device=cpu|cuda   hydra.run.dir=DIR   hydra.sweep.dir=DIR

      examples:
        quad-mj train task=spiral agent=ddpg_pid
        quad-mj train -m reward.oscillation=0,0.1,1 seed=0,1,2

  resume:
    help: finish an interrupted run or sweep
    handler: train:resume
    arguments:
      folder: {type: path, metavar: RUN}
      --trust-code: *trust

  repeat:
    help: train a run again from what its folder holds
    handler: train:repeat
    arguments:
      controller: *controller
      --trust-code: *trust
      --out: *out

  eval:
    help: benchmark a controller, under other conditions if asked
    handler: evaluate:run
    arguments:
      controller: *controller
      --trust-code: *trust
      overrides: *overrides
      --out: *out
      --config-dir -cd: *config_dir
      --degrade: {action: store_true, help: "step through each disturbance, and plot the cost"}
      --beside: {action: append, default: [], metavar: CONTROLLER, help: measure this one too}
    epilog: |-
      keys:
        airframe=NAME   airframe.mjcf=FILE   world=NAME   world.<key>=X   imu.<key>=X   threads=N
        setpoints=FILE     replay a flight log; with throttle=pilot, on the log's own throttle
        inner=CONTROLLER   a rate controller in place of the cascade's attitude PD

  report:
    help: compare runs and sweeps
    handler: report:run
    arguments:
      folders: {nargs: +, type: path, metavar: DIR, help: "a run, sweep, eval or shipped name"}
      --out: {type: path, metavar: DIR, help: "by default the sweep's own folder, or in outputs/"}

  paper:
    help: make every table and figure of both studies
    handler: paper:run
    arguments:
      --out: {type: path, metavar: DIR, help: run it again with the same folder to resume}
      --presets: {action: store_true, help: train the to-the-letter presets too}
      --quick: {action: store_true, help: redraw from the committed data; train nothing}

  view:
    help: watch flights in MuJoCo's viewer, or write a video
    handler: view:run
    arguments:
      controllers: {<<: *controller, nargs: +}
      --trust-code: *trust
      --config-dir -cd: *config_dir
      --live: {action: store_true, help: "fly in real time, so that you can shove the craft"}
      --video: {type: path, metavar: FILE, help: write an MP4 or a GIF; needs no display}
      --speed: {type: float, metavar: X, help: of playback; 1 is real time}
      --span: {type: float, nargs: 2, metavar: [FROM, TO], help: seconds of the flight to show}
      --size: {type: int, nargs: 2, metavar: [WIDTH, HEIGHT], help: "of the video, in pixels"}
      --force: *force

  export:
    help: write a controller for firmware or another runtime
    handler: export:run
    arguments:
      controller: *controller
      --trust-code: *trust
      overrides: *overrides
      --format: {required: true, choices: [c, onnx, mjcf, betaflight-cli]}
      --layout: {choices: [betaflight, px4, crazyflie], help: "its axes and motors, after a preflight"}
      --lateness-s: {metavar: SECONDS, help: the same as lateness_s=SECONDS}
      --out: {type: path, metavar: DIR, help: by default a new folder in outputs/}
      --force: *force
    epilog: |-
      keys, for c and onnx:
        lateness_s=X         how late a free-flight controller's state estimate is
        airframe=NAME|FILE   the craft that it will fly; a generalist is mapped to its motors

  airframe:
    help: make an MJCF from a data sheet, or from a stock MJCF
    handler: airframe:run
    arguments:
      sheet: {type: path, metavar: SHEET.yaml|STOCK.xml}
      --out: {type: path, metavar: FILE.xml, help: "without it, only print the figures"}
      --force: *force

  fit:
    help: fit an airframe to a flight log
    handler: fit:run
    arguments:
      logs: {type: path, nargs: +, metavar: LOG, help: one or more flight logs of one craft}
      --mass-kg: {type: float, required: true, metavar: M, help: "as flown, with the battery"}
      --arm-m: {type: float, required: true, metavar: A, help: from the centre to a rotor}
      --flight: {type: int, metavar: N, help: counted from 1; by default the longest}
      --out: *out
