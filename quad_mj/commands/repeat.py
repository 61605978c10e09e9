"""`quad-mj repeat`."""

import shutil
from pathlib import Path

from quad_mj.commands.single import finish_and_show
from quad_mj.common import folders
from quad_mj.runs import provenance
from quad_mj.runs.run import Run


def run(controller: str, out: Path | None, trust_code: bool) -> None:
    old = Run.find(controller, trust_code)
    settings, mjcf = old.settings, old.mjcf
    label = f"{settings.task.name}_{settings.agent.name}"
    new = Run(folders.output_folder(out, label), trust_code)
    for name in settings.task.benchmark().baselines:
        if old.baseline_file(name).exists():
            shutil.copyfile(old.baseline_file(name), new.baseline_file(name))
    new.create(settings.completed(), mjcf, provenance.of("repeat", controller))
    finish_and_show(new)
