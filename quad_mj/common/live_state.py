"""Copying a tree of live arrays, random generators and counters out, and back in."""

from collections.abc import Callable
from typing import Any

import numpy as np

Tree = dict[str, Any]


def snapshot(tree: Tree) -> Tree:
    return {key: _copied(node) for key, node in tree.items()}


def restore(tree: Callable[[], Tree], saved: Tree) -> None:
    """Counters go first, since they may decide the sizes of the arrays."""
    _restore(tree(), saved, arrays=False)
    _restore(tree(), saved, arrays=True)


def _copied(node: Any) -> Any:
    if isinstance(node, np.random.Generator):
        return node.bit_generator.state
    if isinstance(node, np.ndarray):
        return node.copy()
    return snapshot(node) if isinstance(node, dict) else node


def _restore(tree: Tree, saved: Tree, arrays: bool) -> None:
    for key, node in tree.items():
        if isinstance(node, dict):
            _restore(node, saved[key] if node else {}, arrays)
        elif isinstance(node, np.random.Generator):
            node.bit_generator.state = saved[key]
        elif not isinstance(node, np.ndarray):
            tree[key] = saved[key]
        elif arrays:
            node[...] = saved[key]
