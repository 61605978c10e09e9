"""`quad-mj train`."""

from omegaconf import OmegaConf

from quad_mj import files, folders
from quad_mj.commands import config, provenance
from quad_mj.errors import QuadError
from quad_mj.runs import Run


def run(overrides: list[str], multirun: bool = False, cfg: str | None = None) -> None:
    overrides = config.with_paths_quoted(overrides)
    if multirun and not cfg:
        from quad_mj.commands import sweep

        return sweep.run(overrides)
    composed = config.compose(overrides)
    if cfg:
        keys = [
            str(key) for key in composed if cfg == "all" or (key == "hydra") == (cfg == "hydra")
        ]
        return print(OmegaConf.to_yaml(OmegaConf.masked_copy(composed, keys)), end="")
    if composed.hydra.sweep.dir:
        raise QuadError("hydra.sweep.dir is for sweeps: add -m, or use hydra.run.dir")

    settings = config.to_settings(composed, threads=files.usable_cores())
    mjcf = config.preflight(settings)
    label = f"{settings.task.name}_{settings.agent.name}"
    new = Run(folders.output_folder(config.resolved(composed, "hydra.run.dir"), label))
    new.create(settings, mjcf, provenance.of_training(overrides))
    from quad_mj.commands.single import finish_and_show

    return finish_and_show(new)
