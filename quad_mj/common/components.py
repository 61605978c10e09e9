"""Code that a config names: finding it, building it, trusting it, and naming it when it fails."""

import copy
import pkgutil
import re
import sys
import traceback
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, ValidationError

from quad_mj.common import files
from quad_mj.common.checking import explained
from quad_mj.common.errors import Interrupted, QuadError

CODE_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")  # as in my_lab:Mine
TERMS = ("reward_terms", "observation_terms", "critic_terms", "terminations")  # groups of code
_LABELS = (("task", "name"), ("agent", "name"), ("name",), ("airframe", "mjcf"))
_OUR_FOLDERS = (Path(__file__).parents[1], Path(sys.prefix), Path(sys.base_prefix))


def is_code_name(value: Any) -> bool:
    return isinstance(value, str) and CODE_NAME.fullmatch(value) is not None


def _code_name(value: Any) -> Any:
    if not (callable(value) or is_code_name(value)):
        raise ValueError("it must name code as module:name, as in my_lab:Mine")
    return value


CodeName = Annotated[Any, AfterValidator(_code_name)]  # or, from Python, the code itself


def name_of(code: Any) -> str:
    if isinstance(code, str):
        return code
    named = code if hasattr(code, "__qualname__") else type(code)
    return f"{named.__module__}:{named.__qualname__}"


def resolve(code: Any) -> Any:
    """What `my_lab:Mine` or `my_lab.Mine` names. Anything but a name is itself."""
    if not isinstance(code, str):
        return code
    if not code.startswith("quad_mj.") and (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # last, so that a stray file cannot stand in for a library
    with blaming(f"cannot import {code}"):
        return pkgutil.resolve_name(code)


def build(node: Mapping[str, Any], key: str, **more: Any) -> Any:
    """Instantiate a config node with a `_target_`. Nodes within it stay plain, for it to build."""
    if not isinstance(name := node.get("_target_"), str):
        raise QuadError(f"{key}._target_ is missing: it names the class to build")
    target, values = resolve(name), {k: v for k, v in node.items() if k != "_target_"}
    if special := [k for k in values if str(k).startswith("_")]:
        raise QuadError(f"unknown key {key}.{special[0]}")
    copies = {k: copy.deepcopy(x) for k, x in values.items() if isinstance(x, list | dict)}
    with blaming(name):
        try:
            return target(**values | copies | more)
        except ValidationError as error:
            invalid = error
    raise explained(invalid, target, values, key) from invalid


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Whatever goes wrong within becomes one line that names this code."""
    try:
        yield
    except Interrupted:
        raise
    except QuadError as error:
        is_named = name.startswith("quad_mj.") or name in str(error)
        raise type(error)(str(error) if is_named else f"{name}: {error}") from error
    except Exception as error:
        where, reason = "", " ".join(str(error).split())
        for frame in traceback.extract_tb(error.__traceback__):
            file = Path(frame.filename)
            if file.is_file() and not any(map(file.is_relative_to, _OUR_FOLDERS)):
                where = f" ({file.name}, line {frame.lineno})"
        raise QuadError(f"{name}: {type(error).__name__}: {reason}{where}") from error


def finite(values: Any, shape: tuple[int, ...], what: str) -> np.ndarray:
    """What a user's code returned, as an array that is fit to use."""
    if values is None or (array := np.asarray(values, float)).shape != shape:
        found = "None" if values is None else f"shape {array.shape}"
        raise QuadError(f"it must return {what} of shape {shape}, but gave {found}")
    if not np.isfinite(array).all():
        raise QuadError(f"it returned {what} that are not finite (NaN or infinity)")
    return array


def outside_code(config: Any, path: tuple[str, ...] = ()) -> list[str]:
    """Every name in a plain config that would import code other than our own components.

    That is each `_target_`, and each other value of the form `my_lab:Mine`. So a setting that is
    passed to `resolve` must be a `CodeName`.
    """
    if isinstance(config, dict):
        return [name for k, node in config.items() for name in outside_code(node, (*path, str(k)))]
    if isinstance(config, list):
        return [name for node in config for name in outside_code(node, path)]
    is_code = path[-1:] == ("_target_",) or not set(TERMS).isdisjoint(path)
    is_code = is_code or (path not in _LABELS and is_code_name(config))
    return [str(config)] if is_code and config not in _our_components() else []


def untrusted(where: Path, names: Iterable[str]) -> QuadError:
    return QuadError(
        f"{where} names outside code ({', '.join(dict.fromkeys(map(repr, names)))}), which was not "
        "run: if you trust it, add --trust-code (in Python, trust_code=True)"
    )


@cache
def _our_components() -> frozenset[str]:
    """The fixed list: those that our own config files name."""
    texts = (path.read_text("utf-8") for path in files.CONF.rglob("*.yaml"))
    return frozenset(name for text in texts for name in re.findall(r"quad_mj\.[\w.:]*\w", text))
