"""`quad-mj repeat`."""

import shutil
from pathlib import Path

from quad_mj import folders
from quad_mj.commands import provenance
from quad_mj.commands.single import finish_and_show
from quad_mj.runs import Run


def run(controller: str, out: Path | None) -> None:
    old = Run.find(controller)
    settings, mjcf = old.settings, old.mjcf
    new = Run(folders.output_folder(out, f"{settings.task.name}_{settings.agent.name}"))
    if old.tuned_pid.exists():
        shutil.copyfile(old.tuned_pid, new.tuned_pid)
    new.create(settings, mjcf, provenance.of("repeat", controller))
    finish_and_show(new)
