"""Save and restore a tree of live state, as arrays and JSON in one file. Nothing is pickled."""

import json
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from quad_mj import files

Tree = dict[str, Any]


def save(path: Path, state: Tree) -> None:
    arrays, plain = {}, {}
    for name, owner, key in _leaves(state):
        leaf = owner[key]
        if isinstance(leaf, torch.Tensor | np.ndarray):
            arrays[name] = leaf.numpy(force=True) if isinstance(leaf, torch.Tensor) else leaf
        else:
            plain[name] = (
                leaf.bit_generator.state if isinstance(leaf, np.random.Generator) else leaf
            )
    with files.atomic(path) as file:
        np.savez(file, allow_pickle=False, plain=np.bytes_(json.dumps(plain)), **arrays)


def restore(path: Path, state: Callable[[], Tree]) -> None:
    """Copy a checkpoint into live objects. Counters go first, as they decide the arrays' sizes."""
    with files.reading(path, zipfile.BadZipFile, RuntimeError), np.load(path) as saved:
        plain = json.loads(saved["plain"].item())
        for name, owner, key in _leaves(state()):
            if isinstance(owner[key], np.random.Generator):
                owner[key].bit_generator.state = plain[name]
            elif not isinstance(owner[key], torch.Tensor | np.ndarray):
                owner[key] = plain[name]
        for name, owner, key in _leaves(state()):
            if isinstance(owner[key], torch.Tensor):
                owner[key].copy_(torch.from_numpy(saved[name]))
            elif isinstance(owner[key], np.ndarray):
                owner[key][...] = saved[name]


def _leaves(tree: Tree, prefix: str = "") -> Iterator[tuple[str, Tree, str]]:
    for key, node in tree.items():
        if isinstance(node, dict):
            yield from _leaves(node, f"{prefix}{key}/")
        else:
            yield prefix + key, tree, key
