"""Compile a whole update, with its backward pass and its optimiser steps, into one C++ function.

The update is ordinary torch code. `make_fx` records the operations that one call of it performs,
autograd's among them, and Inductor compiles that record. Inductor's cache is keyed by the record,
which is made anew in each run, so an edit always takes effect.
"""

import os
import re
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, fx

from quad_mj.common import cache

OPTIONS: dict[str, Any] = {
    "cpp_wrapper": True,
    "size_asserts": False,
    "pattern_matcher": False,  # it would undo FUSIBLE, and is slow to start
    "cpp.vec_isa_ok": True,  # spares the trial compilations that would find that out
    "fallback_random": True,  # the same draws as without compiling, and quicker ones
    "cpp_cache_precompile_headers": False,  # those would go to /tmp, whatever the cache's folder
}
CACHE = "TORCHINDUCTOR_CACHE_DIR"


def _product(a: Tensor, b: Tensor) -> Any:
    """A product with a vector is too small to be worth a call of the BLAS."""
    if a.shape[1] == 1:
        return a * b
    return (a[:, :, None] * b).sum(1) if 1 in (len(a), b.shape[1]) else NotImplemented


def _affine(bias: Tensor, a: Tensor, b: Tensor, beta: float = 1, alpha: float = 1) -> Tensor:
    return beta * bias + alpha * (a @ b)


# The same operations, in forms that the compiler can fuse with their neighbours.
FUSIBLE: Any = {torch.ops.aten.mm.default: _product, torch.ops.aten.addmm.default: _affine}


class Compiled:
    """`function` for tensors of these shapes. It may change the `buffers` in place.

    Any Python value that it reads stays as it is now. Making this calls the function once.
    """

    def __init__(
        self, function: Callable[..., Any], buffers: list[Tensor], inputs: Sequence[Tensor]
    ) -> None:
        _use_a_private_cache()
        from torch.fx.experimental.proxy_tensor import make_fx  # slow to import

        traced = make_fx(lambda *tensors: function(*tensors), FUSIBLE)(*inputs)
        tags = (tag for node in traced.graph.nodes for tag in getattr(node.target, "tags", ()))
        self.is_random = torch.Tag.nondeterministic_seeded in tags
        self.state = _lift_state(traced, buffers)
        self.code = torch.compile(traced.forward, fullgraph=True, dynamic=False, options=OPTIONS)

    def __call__(self, *inputs: Tensor) -> Any:
        try:
            return self.code(*self.state, *inputs)
        except Exception as error:
            ours = cache.folder("torch")
            if not re.search(f"(Failed to import|ImportError:) {re.escape(str(ours))}", str(error)):
                raise
        shutil.rmtree(ours, ignore_errors=True)  # an entry is damaged, and would be for ever
        return self.code(*self.state, *inputs)


def _use_a_private_cache() -> None:
    """In Inductor's default, /tmp/torchinductor_<user>, another user could leave code for us."""
    if (chosen := os.environ.get(CACHE)) and not Path(chosen).name.startswith("torchinductor_"):
        return
    os.environ[CACHE] = str(cache.folder("torch"))


def _lift_state(traced: fx.GraphModule, buffers: list[Tensor]) -> list[Tensor]:
    """Make the buffers that the graph uses its first inputs, and return them.

    A parameter is a slice of its optimiser's vector. The graph has to say so, or the compiler
    would take the two for unrelated tensors.
    """
    graph, aten = traced.graph, torch.ops.aten
    owners = {buffer.untyped_storage().data_ptr(): buffer for buffer in buffers}
    first = next(iter(graph.nodes))
    lifted: dict[int, fx.Node] = {}
    for node in graph.find_nodes(op="get_attr"):
        tensor = getattr(traced, str(node.target))
        if (address := tensor.untyped_storage().data_ptr()) not in owners:
            continue
        if address not in lifted:
            with graph.inserting_before(first):
                lifted[address] = graph.placeholder(f"state_{len(lifted)}")
        source, start = lifted[address], tensor.storage_offset()
        if tensor is not owners[address]:
            with graph.inserting_before(node):
                part = graph.call_function(aten.narrow.default, (source, 0, start, tensor.numel()))
                source = graph.call_function(aten.view.default, (part, list(tensor.shape)))
        node.replace_all_uses_with(source)
        graph.erase_node(node)
    graph.set_codegen(fx.graph.CodeGen())
    traced.recompile()
    return [owners[address] for address in lifted]
