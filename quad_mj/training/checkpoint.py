"""Save and load a tree of state, as arrays and JSON in one file. Nothing is pickled."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch

from quad_mj.common import QuadError, files


def save(path: Path, state: Mapping[str, Any]) -> None:
    arrays: dict[str, Any] = {}
    tree = json.dumps({"format": files.FORMAT, "state": _encoded(state, "", arrays)})
    with files.atomic(path) as file:
        np.savez(file, allow_pickle=False, tree=np.bytes_(tree), **arrays)


def load(path: Path) -> dict[str, Any]:
    """What was saved, with its types. A checkpoint of format 1 comes as its flat named values."""
    with files.reading(path, zipfile.BadZipFile, zlib.error), np.load(path) as file:
        arrays = dict(file)
        if "tree" not in arrays:
            return json.loads(arrays.pop("plain").item()) | arrays | {"format": 1}
        saved = json.loads(arrays["tree"].item())
        if saved["format"] > files.FORMAT:
            raise QuadError(f"{path} has format {saved['format']}: upgrade quad_mj to open it")
        return _decoded(saved["state"], arrays) | {"format": saved["format"]}


def _encoded(node: Any, name: str, arrays: dict[str, Any]) -> Any:
    """JSON's own values as they are, and anything else as [its kind, its content]."""
    if isinstance(node, torch.Tensor | np.ndarray | np.generic):
        key = f"{len(arrays)}{name}"
        if isinstance(node, torch.Tensor):
            arrays[key] = node.numpy(force=True)
            return ["tensor", key]
        if not node.dtype.hasobject:
            arrays[key] = node
            return ["array" if isinstance(node, np.ndarray) else "scalar", key]
    elif isinstance(node, Mapping):
        pairs = [[_encoded(x, f"{name}/{pair[0]}", arrays) for x in pair] for pair in node.items()]
        return ["dict", pairs]
    elif isinstance(node, list | tuple):
        kind = "list" if isinstance(node, list) else "tuple"
        return [kind, [_encoded(item, name, arrays) for item in node]]
    elif isinstance(node, str | int | float | None):
        return node
    raise QuadError(
        f"a checkpoint cannot hold {name[1:]}, a {type(node).__name__}: state must consist of "
        "tensors, arrays, numbers and strings, in dicts and lists"
    )


def _decoded(node: Any, arrays: dict[str, np.ndarray]) -> Any:
    match node:
        case ["dict", pairs]:
            return {_decoded(key, arrays): _decoded(value, arrays) for key, value in pairs}
        case ["list" | "tuple" as kind, items]:
            return (list if kind == "list" else tuple)(_decoded(item, arrays) for item in items)
        case ["tensor", key]:
            return torch.from_numpy(arrays[key])
        case ["array", key]:
            return arrays[key]
        case ["scalar", key]:
            return arrays[key][()]
    return node
