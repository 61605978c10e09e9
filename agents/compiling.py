"""Compile a whole update, with its backward pass and its optimiser steps, into one C++ function.

The update is ordinary torch code. `make_fx` records the operations that one call of it performs,
autograd's among them, and Inductor compiles that record. Inductor's cache is keyed by the record,
which is made anew in each run, so an edit always takes effect.
"""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, fx, nn

from quad_mj import cache

OPTIONS: dict[str, Any] = {
    "cpp_wrapper": True,
    "size_asserts": False,
    "cpp.vec_isa_ok": True,  # spares the trial compilations that would find that out
    "fallback_random": True,  # the same draws as without compiling, and quicker ones
    "cpp_cache_precompile_headers": False,  # those would go to /tmp, whatever the cache's folder
}
CACHE = "TORCHINDUCTOR_CACHE_DIR"

log = logging.getLogger(__name__)


class Update:
    """Calls `function`, which takes tensors of fixed shapes and changes those of `model` in place.

    While `compiled`, any Python value that the function reads stays as it was at the first call.
    """

    def __init__(self, function: Callable[..., Any], model: nn.Module, compiled: bool) -> None:
        self.function, self.model, self.compiled = function, model, compiled
        self._fast: Callable[..., Any] | None = None

    def __call__(self, *inputs: Tensor) -> Any:
        if self.compiled and self._fast is None:
            self._compile(inputs)
        return self._fast(*inputs) if self.compiled and self._fast else self.function(*inputs)

    def _compile(self, inputs: tuple[Tensor, ...]) -> None:
        with _undone(self.model):
            self.function(*inputs)  # so that a mistake in it is not taken for the compiler's
        try:
            with _undone(self.model):
                fast = _compiled(self.function, list(self.model.buffers()), inputs)
                fast(*inputs)
            self._fast = fast
        except Exception as error:  # no C++ compiler, or a branch on a tensor's value
            reason = str(error).strip().partition("\n")[0]
            log.warning("note: training goes on without compiling, which failed: %s", reason)
            self.compiled = False


@contextmanager
def _undone(model: nn.Module) -> Iterator[None]:
    """Trial calls must leave no trace, or a resumed run would differ from an unbroken one."""
    before = [(tensor, tensor.clone()) for tensor in model.buffers()]
    try:
        with torch.random.fork_rng(range(torch.cuda.device_count())):
            yield
    finally:
        for tensor, value in before:
            tensor.copy_(value)


def _use_a_private_cache() -> None:
    """In Inductor's default, /tmp/torchinductor_<user>, another user could leave code for us."""
    if (chosen := os.environ.get(CACHE)) and not Path(chosen).name.startswith("torchinductor_"):
        return
    os.environ[CACHE] = str(cache.folder("torch"))


def _compiled(
    function: Callable[..., Any], buffers: list[Tensor], inputs: tuple[Tensor, ...]
) -> Callable[..., Any]:
    _use_a_private_cache()
    from torch.fx.experimental.proxy_tensor import make_fx  # slow to import

    traced = make_fx(lambda *tensors: function(*tensors))(*inputs)
    state = _lift_state(traced, buffers)
    torch.compiler.reset()  # a sweep's worker compiles one update after another
    compiled = torch.compile(traced.forward, fullgraph=True, dynamic=False, options=OPTIONS)
    return lambda *tensors: compiled(*state, *tensors)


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
