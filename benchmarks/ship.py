"""Put a paper's data in the package, and ship seed 0 of its runs. `make results` runs this."""

import shutil
import sys

from quad_mj.paper.data import COMMITTED, PRESETS
from quad_mj.runs.run import Run
from quad_mj.saved.storage import SHIPPED

PERFECT = ("rate_fixed", "rate", "spiral_fixed", "spiral", "track_fixed", "track", "track_gains")
ROBUST = ("robust_linear", "robust_pid", "track_robust_fixed", "track_robust")
AGILE = ("agile", "agile_robust", "agile_fixed", "agile_robust_fixed")

if __name__ == "__main__":
    shutil.copytree(sys.argv[1], COMMITTED, dirs_exist_ok=True)
    for sweep in (*PERFECT, *PRESETS, *ROBUST, *AGILE):
        for run in Run.under(COMMITTED / sweep):  # of two with one name, the later one stays
            task, agent = run.config["task"]["name"], run.config["agent"]["name"]
            if sweep in AGILE:
                agent = f"{agent}_agile".removeprefix("bptt_")
            if run.config["seed"] == 0 and agent != "ppo_clip":
                target = SHIPPED / task / (agent + "_robust" * ("robust" in sweep))
                shutil.rmtree(target, ignore_errors=True)
                shutil.copytree(run.path, target)
