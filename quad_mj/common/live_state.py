"""Copying a tree of live arrays, random generators and counters out, and back in."""

from collections.abc import Callable
from typing import Any

import numpy as np

Tree = dict[str, Any]


def snapshot(node: Any) -> Any:
    if isinstance(node, dict):
        return {key: snapshot(child) for key, child in node.items()}
    if isinstance(node, np.random.Generator):
        return node.bit_generator.state
    return node.copy() if isinstance(node, np.ndarray) else node


def restore(tree: Callable[[], Tree], saved: Tree) -> None:
    """Counters go first, since they may decide the sizes of the arrays."""
    _restore(tree(), saved, arrays=False)
    _restore(tree(), saved, arrays=True)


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
