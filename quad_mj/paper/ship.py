"""Make seed 0 of the paper's runs the shipped controllers. `make results` runs this."""

import shutil

from quad_mj.paper.data import COMMITTED, PRESETS
from quad_mj.runs import SHIPPED, Run

if __name__ == "__main__":
    for sweep in ("rate_fixed", "spiral_fixed", "rate", "spiral", *PRESETS):
        for run in Run.under(COMMITTED / sweep):
            task, agent = run.config["task"]["name"], run.config["agent"]["name"]
            if run.config["seed"] == 0 and agent != "ppo_clip":
                shutil.rmtree(target := SHIPPED / task / agent, ignore_errors=True)
                shutil.copytree(run.path, target)
