"""`quad-mj train`."""

from pathlib import Path

from omegaconf import OmegaConf

from quad_mj.runs import config


def run(
    overrides: list[str],
    multirun: bool = False,
    cfg: str | None = None,
    config_dir: Path | None = None,
) -> None:
    overrides = [*config.with_paths_quoted(overrides), *config.search_path(config_dir)]
    if multirun and not cfg:
        from quad_mj.commands import sweep

        return sweep.run(overrides)
    composed = config.compose(overrides)
    if cfg:
        keys = [
            str(key) for key in composed if cfg == "all" or (key == "hydra") == (cfg == "hydra")
        ]
        return print(OmegaConf.to_yaml(OmegaConf.masked_copy(composed, keys)), end="")
    config.to_settings(composed, threads=1)  # so that a typo is answered before the slow imports
    from quad_mj.api import new_run
    from quad_mj.commands.single import finish_and_show

    return finish_and_show(new_run(composed))
