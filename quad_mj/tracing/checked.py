"""Tracing other people's code, and refusing what one trace of one row could not stand for.

A trace holds as constants the Python values that the code can reach: attributes, closures, globals
and random generators. So it stands for the code only while a `Watch` finds them as they were.
"""

import copy
import gc
import io
import logging
import pickle
import random
import sys
import types
from collections import deque
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from numbers import Number
from operator import call
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from quad_mj.common import QuadError
from quad_mj.tracing.array import Traced, entries, symbols

Reader = Callable[[], Any]  # gives what a value holds now: other values by name, or its own data

# Their functions and classes are taken not to change, though their objects may.
_LIBRARIES = {"quad_mj", "numpy", "scipy", "torch", "pydantic", *sys.stdlib_module_names}
_LIBRARIES |= {"gymnasium", "mujoco", "omegaconf", "matplotlib", "numba", "llvmlite", "casadi"}
_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_METHODS = (types.MethodType, types.BuiltinMethodType, staticmethod, classmethod)
_WRAPPERS = (*_METHODS, partial, property)
_WRAPPED = ("__self__", "__func__", "func", "args", "keywords", "fget")
_SCALARS = (Number, np.generic, str, bytes, type(None))
_OPAQUE = (*_SCALARS, ModuleType, logging.Logger, io.IOBase)
Result = TypeVar("Result")
OTHER_ROWS = 4  # five in all, which cannot pass for the three axes or the four rotors


class Some(NamedTuple):
    """Only these entries of a dict, for a `Watch`."""

    values: Mapping[str, Any]
    names: Collection[str]

    def read(self) -> dict[str, Any]:
        return {name: self.values[name] for name in self.names if name in self.values}


class Watch:
    """All that can be reached from `roots`, except what lies within objects of the types `skip`."""

    def __init__(self, *roots: Any, skip: tuple[type, ...] = ()) -> None:
        self._roots, self._skip = roots, skip
        self.objects: dict[int, Any] = {}  # by id
        self._live: list[Any] = []  # dicts and arrays' bytes, which are quick to compare in place
        self._readers: list[Reader] = []
        self._values: list[tuple[str, Any]] = []
        queue = deque(("", root) for root in roots)
        while queue:
            path, value = queue.popleft()
            plain = repr(value) if isinstance(value, _SCALARS) else type(value)
            self._values.append((path, id(value) if isinstance(value, skip) else plain))
            if not isinstance(value, _OPAQUE + skip) and id(value) not in self.objects:
                self.objects[id(value)] = value
                queue += self._look_into(path, value)
        self._copies = [x.copy() if isinstance(x, dict) else bytearray(x) for x in self._live]
        self._read = [*map(call, self._readers)]

    def has_changed(self) -> bool:
        """It takes a fraction of a microsecond for a controller."""
        try:
            if self._copies != self._live:
                return True
            return [*map(call, self._readers)] != self._read if self._read else False
        except (ValueError, RuntimeError, TypeError):  # an array has taken another's place
            return True

    def change(self) -> str | None:
        """The name of a value that is no longer equal to what it was. This is slow."""
        before, now = self._values, Watch(*self._roots, skip=self._skip)._values
        different = set(before) ^ set(now)
        return next((each[0] for each in now + before if each in different), None)

    def _look_into(self, path: str, value: Any) -> Iterator[tuple[str, Any]]:
        is_code = isinstance(value, FunctionType | type)
        for source in _sources(value):
            if isinstance(source, dict | memoryview):
                self._live.append(source)
                held = source if isinstance(source, dict) else source.tobytes()
            else:
                self._readers += [] if type(value) is tuple else [source]
                held = source()
            if not isinstance(held, dict):
                self._values.append((path, held))
                continue
            for key, x in held.items():
                name = f".{key}" if isinstance(key, str) else f"[{key!r}]"
                yield (("" if is_code else path) + name).lstrip("."), x
        if _is_users(type(value)):
            yield path, type(value)


def _names_in(code: CodeType) -> set[str]:
    """Of the globals and attributes that it may read."""
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _is_users(code: Any) -> bool:
    """A wrapper may have taken a library's name, so a function goes by where it was written."""
    module = code.__globals__.get("__name__") if isinstance(code, FunctionType) else code.__module__
    return str(module).partition(".")[0] not in _LIBRARIES


def _sources(value: Any) -> Iterator[Reader | dict[Any, Any] | memoryview]:
    match value:
        case Some():
            yield value.read
        case Traced():
            yield lambda: tuple(entries(value))
        case np.ndarray() if value.dtype.hasobject:
            yield lambda: dict(enumerate(value.flat))
        case np.ndarray():
            flat = np.asarray(value).ravel("K")
            yield flat.view(np.uint8).data if value.flags.forc else value.tobytes
        case dict():
            yield value
        case types.MappingProxyType():
            yield value.copy
        case list() | tuple() | deque() | set() | bytearray():
            yield lambda: dict(enumerate(value))
        case FunctionType():
            if _is_users(value):
                yield partial(_seen_by, value, _names_in(value.__code__))
            elif value.__closure__:  # a library's decorator may hold a user's function
                yield partial(_seen_by, value, ())
        case type():
            if _is_users(value):
                yield partial(_members, value)
        case types.GeneratorType():
            yield lambda: dict(enumerate(gc.get_referents(value)))
        case _ if isinstance(value, _GENERATORS):
            yield partial(pickle.dumps, value)
        case _ if hasattr(type(value), "tolist"):  # a tensor
            yield lambda: pickle.dumps(value.tolist())
        case Iterator() if not hasattr(value, "__dict__"):
            yield lambda: dict(enumerate(value.__reduce__()))
        case _:
            slots = [x for kind in type(value).__mro__ for x in vars(kind).get("__slots__", ())]
            if names := _WRAPPED if isinstance(value, _WRAPPERS) else {*slots} - {"__dict__"}:
                yield lambda: {name: getattr(value, name, None) for name in names}
            if isinstance(getattr(value, "__dict__", None), dict):
                yield vars(value)


def _seen_by(function: Any, names: Collection[str]) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    own = {name: x for name, cell in cells for x in gc.get_referents(cell)}  # one may be empty
    own |= {"defaults": function.__defaults__, "keywords": function.__kwdefaults__}
    imported = {name: sys.modules[name] for name in names if name in sys.modules}
    found = imported | Some(function.__globals__, names).read() | own | vars(function)
    modules = [x for x in found.values() if isinstance(x, ModuleType)]
    for module in modules:
        if module.__name__.partition(".")[0] not in _LIBRARIES:
            within = Some(vars(module), names).read()
            found |= {f"{module.__name__}.{name}": x for name, x in within.items()}
            modules += [x for x in within.values() if type(x) is ModuleType and x not in modules]
    return found


def _members(kind: type) -> dict[str, Any]:
    own = vars(kind).items()
    found = {name: x for name, x in own if name[:2] != "__" or isinstance(x, FunctionType)}
    return found | {base.__name__: base for base in kind.__bases__}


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
