"""From command-line overrides to checked settings, through Hydra, before anything is written."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from quad_mj.checking import checked, unknown_key
from quad_mj.errors import QuadError
from quad_mj.files import CONF
from quad_mj.settings import AirframeFile, Settings

_PATH_KEYS = ("hydra.run.dir", "hydra.sweep.dir", "airframe.mjcf")
_SYNTAX = re.compile(r"""^['"]|\$\{|,|^(choice|glob)\(""")  # quotes, interpolations and sweeps
_EXTRAS = {"optuna": "optuna", "slurm": "slurm", "submitit": "slurm", "tpe": "optuna"}


@cache
def loader() -> Any:
    with hydra.initialize_config_dir(str(CONF), version_base="1.3", job_name="train"):
        return GlobalHydra.instance().config_loader()


def compose(overrides: Sequence[str]) -> DictConfig:
    """The whole config, Hydra's own part included."""
    with one_line_errors(overrides):
        composed: DictConfig = loader().load_configuration("config", list(overrides), RunMode.RUN)
        return composed


def to_settings(composed: DictConfig, threads: int) -> Settings:
    """`threads` applies if the config names none."""
    keys = [str(key) for key in composed if key != "hydra"]
    with one_line_errors():
        values: Any = OmegaConf.to_container(OmegaConf.masked_copy(composed, keys), resolve=True)
    if values.get("threads") is None:
        values["threads"] = threads
    return checked(Settings, values)


def resolved(composed: DictConfig, key: str) -> str:
    with one_line_errors():
        return str(OmegaConf.select(composed, key, throw_on_missing=True))


def quoted(text: str) -> str:
    """As the value of an override that stands for this very text."""
    return QuotedString(text.replace("${", "\\${"), Quote.single).with_quotes()


def with_paths_quoted(overrides: Sequence[str]) -> list[str]:
    """Hydra's grammar refuses a bare path with an accent, a bracket or the like."""
    parts = (word.partition("=") for word in overrides)
    return [
        f"{key}={quoted(value)}"
        if key in _PATH_KEYS
        and re.search(r"[^-\w/. ]", value, re.ASCII)
        and not _SYNTAX.search(value)
        else key + equals + value
        for key, equals, value in parts
    ]


def preflight(settings: Settings) -> str:
    """Check what the settings point to, and return the airframe's MJCF."""
    if settings.device == "cuda":
        import torch

        if not torch.cuda.is_available():
            raise QuadError(
                f"device=cuda: PyTorch {torch.__version__} finds no GPU; use device=cpu"
            )
    return airframe_mjcf(settings.airframe)


def airframe_mjcf(airframe: AirframeFile) -> str:
    file = None if airframe.mjcf is None else Path(airframe.mjcf).expanduser()
    if file and not file.is_file():
        raise QuadError(f"airframe.mjcf: there is no file {file}")
    from quad_mj.sim import mjcf  # MuJoCo and numba are slow to import

    return mjcf.load(file) if file else mjcf.shipped(airframe.name)


@contextmanager
def one_line_errors(overrides: Sequence[str] = ()) -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        raise _explained(error, overrides) from error


def _explained(error: Exception, overrides: Sequence[str]) -> QuadError:
    message = str(error).strip()
    if isinstance(error, MissingConfigException):
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        if extra := _EXTRAS.get(name.partition("_")[0]):
            return QuadError(f"{name} is not installed: in the checkout, pip install '.[{extra}]'")
        options = ", ".join(error.options or loader().get_group_options(group))
        return QuadError(f"there is no {group} {name}: choose from {options}")
    if found := re.match(r"Could not override '(.+?)'", message):
        node = compose([word for word in overrides if word.partition("=")[0] != found[1]])
        for part in found[1].split("."):
            if not isinstance(child := node.get(part), DictConfig):
                break
            node = child
        return unknown_key(found[1], map(str, node))
    if found := re.match(r"(?:Ambiguous value for argument|Sweep parameters) '(.+?)'", message):
        return QuadError(f"{found[1]} is a sweep: add -m, or write a list as [a,b]")
    if override := getattr(error, "override", None):
        hint = "write key=value, and put a value with special characters in quotes: key='\"…\"'"
        return QuadError(f"cannot read {override}: {hint}")
    return QuadError(" ".join(message.splitlines()[:2]).partition("full_key")[0].strip())
