"""Make seed 0 of the paper's runs the shipped controllers. `make results` runs this."""

import shutil

from quad_mj.paper.data import COMMITTED
from quad_mj.runs import SHIPPED, Run

if __name__ == "__main__":
    for sweep in ("rate_fixed", "spiral_fixed", "rate", "spiral", "flight"):
        for run in Run.under(COMMITTED / sweep):
            settings = run.settings
            name = "flight" if sweep == "flight" else settings.agent.name
            if settings.seed == 0 and name != "ppo_clip":
                shutil.rmtree(target := SHIPPED / settings.task.name / name, ignore_errors=True)
                shutil.copytree(run.path, target)
    # The tuned PID to show beside rate/flight: the one for its world, at the default budget.
    *_, robust = Run.under(COMMITTED / "robust_pid")
    shutil.copyfile(robust.controller, Run.find("rate/flight").tuned_pid)
