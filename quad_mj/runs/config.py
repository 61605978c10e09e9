"""The one way from overrides to a config, through Hydra: for `train`, `eval` and the envs."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from quad_mj.common import QuadError, components
from quad_mj.common.checking import Config, unknown_key
from quad_mj.common.files import CONF
from quad_mj.runs.settings import Settings
from quad_mj.sim import Airframe, Conditions

GROUPS = ("task", "airframe", "world", "imu", "reward")  # that `changed` can choose from
_PATH_KEYS = ("hydra.run.dir", "hydra.sweep.dir", "airframe.mjcf", "trajectory")
_SYNTAX = re.compile(r"""^['"]|\$\{|,|^(choice|glob)\(""")  # quotes, interpolations and sweeps
_KEEPS_THE_PROBLEM = re.compile(  # the groups among these are in the recipe's name
    r"[+~]*(hydra[./]|agent\.(?!_target_|action|memory|\w+_network)"
    r"|(airframe|world|task|reward|agent|seed|steps|threads|device|checkpoint_seconds)=)"
)
_FORMER_GROUPS = {  # Hydra would pass over their files without a word
    "recipe": "agent/<agent>/<task>.yaml",
    "world_recipe": "world/<world>/<task>_<agent>.yaml",
    "weights": "reward/<reward>/<task>.yaml",
}
_EXTRAS = {"optuna": "optuna", "slurm": "slurm", "submitit": "slurm", "tpe": "optuna"}


@cache
def loader() -> Any:
    """Ours alone, so that a user's own Hydra app can make our envs."""
    theirs, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        version = None if theirs else "1.3"
        with hydra.initialize_config_dir(str(CONF), version_base=version, job_name="train"):
            return GlobalHydra.instance().config_loader()
    finally:
        GlobalHydra.instance().hydra = theirs


def compose(overrides: Sequence[str]) -> DictConfig:
    """The whole config, Hydra's own part included."""
    with one_line_errors(overrides):
        words = for_their_problem(overrides)
        return cast(DictConfig, loader().load_configuration("config", words, RunMode.RUN))


def for_their_problem(overrides: Sequence[str]) -> list[str]:
    """A recipe in `airframe/<airframe>/` is for one very problem, so any edit to that drops it."""
    is_edited = not all(map(_KEEPS_THE_PROBLEM.match, overrides))
    return ["hydra/recipe=general", *overrides] if is_edited else [*overrides]


def plain(composed: DictConfig) -> Config:
    keys = [str(key) for key in composed if key != "hydra"]
    with one_line_errors():
        masked = OmegaConf.masked_copy(composed, keys)
        values: Any = OmegaConf.to_container(masked, resolve=True, throw_on_missing=True)
    return dict(values)


def to_settings(composed: DictConfig, threads: int) -> Settings:
    """`threads` applies if the config names none."""
    values = plain(composed)
    return Settings(values | {"threads": threads} if values.get("threads") is None else values)


_of_our_files = cache(lambda overrides: plain(compose(overrides)))


def default(*overrides: str) -> Config:
    """A user's own files are read every time, since they may have been edited."""
    is_ours = not any(word.startswith("hydra.searchpath") for word in overrides)
    return copy.deepcopy(_of_our_files(overrides)) if is_ours else plain(compose(overrides))


def changed(config: Config, changes: Mapping[str, Any], search: Sequence[str] = ()) -> Config:
    """A config with other choices for its groups, or other values for its keys.

    A change is `"world": "robust"`, `"world": {"lag": 0.3}` or `"world.lag": 0.3`. An airframe may
    be given as a file. `search` are the overrides from `search_path`.
    """
    config = copy.deepcopy(config)
    for key in sorted(changes, key=lambda key: ("." in key, key != "task")):  # presets first
        (group, dot, name), value = key.partition("."), changes[key]
        if key == "airframe" and _is_file(value):
            config[key]["mjcf"] = str(value)
        elif key in GROUPS and isinstance(value, str):
            if key == "task" and value == config[key]["name"]:
                continue
            task = [f"task={config['task']['name']}"] if key == "reward" else []
            config[key] = default(*search, *task, f"{key}={quoted(value)}")[key]
        elif isinstance(config.get(group), dict) and (dot or isinstance(value, Mapping)):
            config[group] |= {name: value} if dot else value
        else:
            config[key] = value
    return config


def airframe_named(name: str | PathLike[str]) -> Airframe:
    """A stock one, or that of an MJCF file."""
    own = Settings(changed(default(), {"airframe": name}))
    return Conditions(own.airframe.read(), own.imu, own.world).airframe


def changes_of(words: Sequence[str]) -> dict[str, Any]:
    """From the `key=value` words of `eval` and `view`. Values stay text, for their settings to
    check, so a file may have any name."""
    changes = {}
    for word in words:
        key, equals, value = word.lstrip("+").partition("=")
        if not equals:
            raise QuadError(f"cannot read {word}: write key=value")
        text = value.strip("'\"")
        is_list = text.startswith("[") and text.endswith("]")
        try:
            changes[key] = yaml.safe_load(text) if is_list else text
        except yaml.YAMLError as error:
            raise QuadError(f"cannot read {text}: write a list as [a,b,c]") from error
    return changes


def overrides_of(values: Mapping[str, Any], prefix: str = "") -> list[str]:
    """Python keywords as Hydra's overrides: `agent={"lr": 0.01}` is `agent.lr=0.01`."""
    words = []
    for key, value in values.items():
        if isinstance(value, Mapping):
            words += overrides_of(value, f"{prefix}{key}.")
        elif prefix + key == "airframe" and _is_file(value):
            words.append(f"airframe.mjcf={_literal(value)}")
        else:
            words.append(f"{'++' if prefix else ''}{prefix}{key}={_literal(value)}")
    return words


def search_path(config_dir: str | PathLike[str] | None) -> list[str]:
    """The override that does what Hydra's --config-dir does."""
    if config_dir is None:
        return []
    if not (folder := Path(config_dir).expanduser()).is_dir():
        raise QuadError(f"--config-dir: there is no folder {folder}")
    for group, place in _FORMER_GROUPS.items():
        if any(folder.glob(f"{group}/*.yaml")):
            raise QuadError(
                f"{folder / group} is no longer read: move each file to {folder / place}"
            )
    return [f"hydra.searchpath=[{quoted(f'file://{folder.resolve()}')}]"]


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


def _is_file(value: Any) -> bool:
    return isinstance(value, PathLike) or str(value).lower().endswith(".xml")


def _literal(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_literal, value))}]"
    if callable(value):
        value = components.name_of(value)
    if isinstance(value, str | PathLike):
        return str(value) if str(value).isidentifier() else quoted(str(value))
    return "null" if value is None else str(value)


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
        return unknown_key(found[1], {str(key) for key in node} - {"_target_"})
    if found := re.match(r"(?:Ambiguous value for argument|Sweep parameters) '(.+?)'", message):
        return QuadError(f"{found[1]} is a sweep: add -m, or write a list as [a,b]")
    if override := getattr(error, "override", None):
        hint = "write key=value, and put a value with special characters in quotes: key='\"…\"'"
        return QuadError(f"cannot read {override}: {hint}")
    return QuadError(" ".join(message.splitlines()[:2]).partition("full_key")[0].strip())
