"""Tracing other people's code, and refusing what one trace of one row could not stand for."""

import copy
import pickle
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from quad_mj.common.errors import QuadError
from quad_mj.tracing.array import Traced, entries, symbols
from quad_mj.tracing.watching import Watch

Result = TypeVar("Result")
OTHER_ROWS = 4  # five in all, which cannot pass for the three axes or the four rotors


class KeepsState(QuadError, TypeError):
    """Tracing has disturbed that state, so the code cannot simply run as it is."""


def call_on_rows(function: Callable[[Any], Any], argument: Any) -> Any:
    """`function(argument)`, where the argument's attributes are arrays with a row for each craft.

    With plain arrays that is all. With traced ones it raises a TypeError if the function keeps
    state, draws random numbers, writes to its argument or mixes the rows. Whoever keeps the trace
    must also keep a `Watch` on the function, and trace it again after an edit.
    """
    if not any(isinstance(x, Traced) for x in vars(argument).values()):
        return function(argument)
    given, fresh, results = Watch(*_arrays_in(argument)), Watch(function), []

    def trace() -> list[Any]:
        results.append(function(argument))
        return entries(results[-1])

    alone = repeatable(trace, function)
    if any(id(x) not in fresh.objects for x in _arrays_in(function)):
        raise not_repeatable(fresh.change())
    if given.has_changed():
        raise TypeError("it writes to the arrays that it is given")
    for row in (0, OTHER_ROWS):
        batch = function(_among_others(argument, row))
        if np.shape(batch)[:1] != (OTHER_ROWS + 1,) or entries(batch[row]) != alone:
            raise TypeError("each craft's row must follow from that craft's own rows alone")
    return results[0]


def repeatable(trace: Callable[[], Result], *code: Any) -> Result:
    """What `trace()` gives, if every later call would give the same.

    That is so once a call changes nothing that `code` can reach. The first may fill caches.
    """
    fresh, first = Watch(*code), trace()
    with changing_nothing(*code):
        is_same = trace() == first
    if not is_same:
        raise not_repeatable(fresh.change())
    return first


@contextmanager
def changing_nothing(*code: Any, skip: tuple[type, ...] = ()) -> Iterator[None]:
    """Raises a TypeError if the block draws random numbers, or changes what `code` can reach."""
    watch, chance = Watch(*code, skip=skip), _global_generators()
    yield
    if (name := watch.change()) is not None or _global_generators() != chance:
        raise not_repeatable(name)


def not_repeatable(name: str | None) -> TypeError:
    if name is None:
        return TypeError("it draws random numbers, or reads something else that changes")
    return KeepsState(f"it changes `{name}` from call to call")


def _global_generators() -> Any:
    return pickle.dumps(np.random.get_state()), random.getstate()  # noqa: NPY002


def _arrays_in(root: Any) -> list[Traced]:
    return [x for x in Watch(root).objects.values() if isinstance(x, Traced)]


def _among_others(argument: Any, row: int) -> Any:
    """A copy in which the traced row is this one of a batch, and the others are unknown."""
    replaced: dict[int, Any] = {}
    for x in _arrays_in(argument):
        if x.shape[:1] == (1,):
            others = symbols(f"others of {id(x)}", (OTHER_ROWS, *x.shape[1:]), x.dtype)
            replaced[id(x)] = np.concatenate([others[:row], x, others[row:]])
    batch = copy.deepcopy(argument, replaced)
    for each in Watch(batch).objects.values():
        if getattr(each, "__dict__", {}).get("count") == 1:
            each.count = OTHER_ROWS + 1
    return batch
