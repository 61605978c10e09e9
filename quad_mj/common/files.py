"""Where the package's data lives, and how files are read and written without loss."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import IO, Any

import yaml

from quad_mj.common.errors import QuadError

ASSETS = Path(str(files("quad_mj.assets")))
CONF = Path(str(files("quad_mj.conf")))
_MALFORMED: tuple[type[Exception], ...] = ValueError, KeyError, TypeError, EOFError, yaml.YAMLError
FORMAT = 3  # of run folders and all that is in them


@contextmanager
def atomic(path: Path) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all: a crash or a full disk leaves the old one in place."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise QuadError(f"cannot write {path}: {error.strerror}") from error
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as file:
        file.write(text.encode())


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, allow_nan=False) + "\n")


@contextmanager
def reading(path: Path, *also: type[Exception]) -> Iterator[None]:
    """Turn whatever goes wrong in reading `path` into one line that names it."""
    try:
        yield
    except OSError as error:
        raise QuadError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise QuadError(f"cannot read {path}: save it as UTF-8") from error
    except _MALFORMED + also as error:
        reason = " ".join(str(error).split())
        raise QuadError(f"{path} is malformed or cut off: {reason}") from error


def read_json(path: Path) -> Any:
    with reading(path):
        return json.loads(path.read_bytes())


def read_yaml(path: Path) -> Any:
    """Plain data only: tags and `${…}` in the file are never evaluated."""
    with reading(path):
        return yaml.load(path.read_bytes(), yaml.CSafeLoader)


class _TypedLoader(yaml.CBaseLoader):
    """Leaves every value a string, so that YAML's guesses (`no`, `1e-3`, `010`) change none."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Any, Any]:
        mapping = {}
        for key_node, value_node in node.value:
            key = str(self.construct_object(key_node, deep)).lower()
            if key in mapping:
                raise ValueError(f"{key} is given twice (line {key_node.start_mark.line + 1})")
            mapping[key] = self.construct_object(value_node, deep)
        return mapping


def read_typed_yaml(path: Path) -> Any:
    """YAML that a person typed: keys in any letter case, each once, and values as strings."""
    with reading(path):
        return yaml.load(path.read_bytes(), _TypedLoader)


def read_versioned(path: Path) -> dict[str, Any]:
    """A JSON file that this package saved."""
    saved: dict[str, Any] = read_json(path)
    with reading(path):
        if saved["format"] > FORMAT:
            raise QuadError(f"{path} has format {saved['format']}: upgrade quad_mj to open it")
    return saved


def read_preset(group: str, name: str) -> dict[str, Any]:
    """One option of a config group."""
    options = {path.stem: path for path in CONF.glob(f"{group}/*.yaml")}
    if name not in options:
        raise QuadError(f"there is no {group} {name}: choose from {', '.join(sorted(options))}")
    return dict(read_yaml(options[name]))


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
