"""Run a learner's gradient steps quickly: compiled, and the actor's beside the critic's.

An update is ordinary torch code. With its backward pass and its optimiser steps, it is compiled
into one C++ function.
"""

import functools
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, fx, nn

from quad_mj.agents.replay import Replay
from quad_mj.common import cache
from quad_mj.expressions import may_compile
from quad_mj.tracing.checked import Some, Watch, changing_nothing

Update = Callable[..., Any]

log = logging.getLogger(__name__)
OPTIONS: dict[str, Any] = {
    "cpp_wrapper": True,
    "size_asserts": False,
    "pattern_matcher": False,  # it would undo FUSIBLE, and is slow to start
    "cpp.vec_isa_ok": True,  # spares the trial compilations that would find that out
    "fallback_random": True,  # the same draws as without compiling, and quicker ones
    "cpp_cache_precompile_headers": False,  # those would go to /tmp, whatever the cache's folder
}
CACHE = "TORCHINDUCTOR_CACHE_DIR"


class Updates:
    """The model's `update_critic` and `update_actor`, which take the same tensors and change it.

    They run in turn, unless they are `independent`: then neither reads what the other writes, so
    they may run side by side, and one thread gives the same result as two.
    """

    def __init__(self, model: Any, compiles: bool, independent: bool, threads: int) -> None:
        critic, actor = model.update_critic, model.update_actor

        def in_turn(*batch: Tensor) -> None:
            critic(*batch)
            actor(*batch)

        self.plain = [critic, actor] if independent else [in_turn]
        self.model, self.compiles, self._updates = model, compiles, (critic, actor)
        self._compiled: list[Compiled] = []
        self._second_thread = ThreadPoolExecutor(1) if threads > 1 else None

    def __call__(self, batches: Sequence[Sequence[Tensor]], early: bool) -> None:
        """While it is `early`, nothing is compiled yet."""
        self.compiles &= may_compile()
        if self._compiled and self._watch.has_changed():
            self._go_on_plain(f"`{self._watch.change()}` has changed, and it is no buffer")
        if self.compiles and not early and not self._compiled:
            self._compile(batches[0])

        def run(update: Update) -> None:
            for batch in batches:
                update(*batch)

        # Two that both draw from torch's generator would race for it.
        is_safe = len(self._compiled) == 2 and not all(each.is_random for each in self._compiled)
        if self._second_thread and is_safe:
            critic, actor = self._compiled
            beside = self._second_thread.submit(run, actor)
            run(critic)
            beside.result()
        else:
            for update in self._compiled or self.plain:
                run(update)

    def _compile(self, inputs: Sequence[Tensor]) -> None:
        model, live = self.model, (Tensor, Replay, type(self.model))
        with _undone(model), _attributes_read(model) as names:
            for update in self.plain:
                update(*inputs)  # so that a mistake in it is not taken for the compiler's
        members = [getattr(type(model), name, None) for name in names]
        read = Some(vars(model), names | {"_modules"}), members, self._updates
        try:
            with _undone(model), changing_nothing(*read, skip=live):
                for update in self.plain:
                    update(*inputs)
            with _undone(model):
                compiled = [Compiled(update, [*model.buffers()], inputs) for update in self.plain]
                for update in compiled:
                    update(*inputs)
            self._compiled, self._watch = compiled, Watch(*read, skip=live)
        except Exception as error:  # no C++ compiler, or a branch on a tensor's value
            self._go_on_plain(str(error).strip().partition("\n")[0])

    def _go_on_plain(self, reason: str) -> None:
        log.warning("note: training goes on without compiling: %s", reason)
        self.compiles, self._compiled = False, []


@contextmanager
def _attributes_read(model: Any) -> Iterator[set[str]]:
    """A learner's other attributes, such as its count of steps, may change as they like."""
    kind, names = type(model), set[str]()

    def read(self: Any, name: str) -> Any:
        names.add(name)
        return object.__getattribute__(self, name)

    model.__class__ = type(kind.__name__, (kind,), {"__getattribute__": read})
    try:
        yield names
    finally:
        model.__class__ = kind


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

    `make_fx` records the operations that one call of it performs, autograd's among them, and
    Inductor compiles that record. Inductor's cache is keyed by the record, which is made anew in
    each run, so an edit always takes effect.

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
    if not (chosen := os.environ.get(CACHE)) or Path(chosen).name.startswith("torchinductor_"):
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


@contextmanager
def quick_products(device: str) -> Iterator[None]:
    """Large matrix products by oneDNN, which uses AVX-512 on processors where MKL does not."""
    before = torch.get_float32_matmul_precision()
    try:
        if device == "cpu":
            torch.set_float32_matmul_precision("medium")
            # The only way to oneDNN is to allow a lower precision, which some processors then use.
            if _loses_precision():
                torch.set_float32_matmul_precision(before)
        yield
    finally:
        torch.set_float32_matmul_precision(before)


@functools.cache
def _loses_precision() -> bool:
    fine = torch.full((64, 64), 1 + 2**-16)
    return not (fine @ torch.eye(64)).equal(fine)
