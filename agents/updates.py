"""Run a learner's gradient steps quickly: compiled, and the actor's beside the critic's."""

import logging
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from quad_mj.agents.compiling import Compiled
from quad_mj.agents.replay import Replay
from quad_mj.expressions import may_compile
from quad_mj.tracing.checked import changing_nothing
from quad_mj.tracing.watching import Some, Watch

Update = Callable[..., Any]

log = logging.getLogger(__name__)


class Updates:
    """The critic's update and the actor's. They take the same tensors, and change `model` in place.

    They run in turn, unless they are `independent`: then neither reads what the other writes, so
    they may run side by side, and one thread gives the same result as two.
    """

    def __init__(
        self, critic: Update, actor: Update, model: nn.Module, compiles: bool, independent: bool
    ) -> None:
        def in_turn(*batch: Tensor) -> None:
            critic(*batch)
            actor(*batch)

        self.plain = [critic, actor] if independent else [in_turn]
        self.model, self.compiles, self._updates = model, compiles, (critic, actor)
        self._compiled: list[Compiled] = []
        self._second_thread: ThreadPoolExecutor | None = None

    def use_threads(self, threads: int) -> None:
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
