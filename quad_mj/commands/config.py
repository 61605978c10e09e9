"""From command-line overrides to checked settings, through Hydra, before anything is written."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from quad_mj.errors import QuadError
from quad_mj.files import CONF
from quad_mj.settings import Settings, checked, unknown_key


@contextmanager
def _hydra() -> Iterator[None]:
    if GlobalHydra.instance().is_initialized():
        yield
    else:
        with hydra.initialize_config_dir(str(CONF), version_base="1.3", job_name="train"):
            yield


def compose(overrides: Sequence[str]) -> DictConfig:
    """The whole config, Hydra's own part included."""
    try:
        with _hydra():
            return hydra.compose("config", list(overrides), return_hydra_config=True)
    except (HydraException, OmegaConfBaseException) as error:
        raise _one_line(error, overrides) from error


def to_settings(config: DictConfig, **changes: Any) -> Settings:
    keys = [str(key) for key in config if key != "hydra"]
    try:
        values: Any = OmegaConf.to_container(OmegaConf.masked_copy(config, keys), resolve=True)
    except OmegaConfBaseException as error:
        raise QuadError(str(error).splitlines()[0]) from error
    return checked(Settings, values | changes)


def preflight(settings: Settings) -> str:
    """Check what the settings point to, and return the airframe's MJCF."""
    if settings.device == "cuda":
        import torch

        if not torch.cuda.is_available():
            raise QuadError(f"device=cuda: PyTorch {torch.__version__} finds no GPU; use device=cpu")
    return airframe_mjcf(settings.airframe.name, settings.airframe.mjcf)


def airframe_mjcf(name: str, file: str | None) -> str:
    if file is not None and not Path(file).expanduser().is_file():
        raise QuadError(f"airframe.mjcf: there is no file {file}")
    from quad_mj.sim import mjcf  # MuJoCo and numba are slow to import

    return mjcf.shipped(name) if file is None else mjcf.load(Path(file).expanduser())


def _one_line(error: Exception, overrides: Sequence[str]) -> QuadError:
    message = str(error).strip()
    if isinstance(error, MissingConfigException) and error.options:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        return QuadError(f"there is no {group} {name}: choose from {', '.join(error.options)}")
    if found := re.match(r"Could not override '(.+?)'", message):
        key = found[1]
        node = compose([each for each in overrides if each.partition("=")[0] != key])
        for part in key.split("."):
            if isinstance(node.get(part), DictConfig):
                node = node[part]
            else:
                break
        return unknown_key(key, map(str, node))
    return QuadError(message.splitlines()[0])
