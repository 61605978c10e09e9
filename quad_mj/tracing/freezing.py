"""Turn a torch module into a `Network`, by recording the calls of one forward pass."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from quad_mj.common import Diverged, QuadError
from quad_mj.tracing import torch_calls
from quad_mj.tracing.checked import changing_nothing
from quad_mj.tracing.network import Network, Step, step

TRACED_ROWS, CHECKED_ROWS = 3, 64
TOLERANCE = 1e-3  # of the largest output: float32 sums differ with their order


def freeze(module: nn.Module, width: int) -> Network:
    """A copy of a feed-forward module that maps (rows, width) to (rows, outputs), in eval mode."""
    if any(not x.isfinite().all() for x in module.parameters()):
        raise Diverged("the network's weights are not all finite")
    try:
        with torch.no_grad(), _in_eval_mode(module):
            return recorded(module, width)[0]
    except (ValueError, TypeError) as error:
        raise QuadError(f"the network {type(module).__name__} cannot be saved: {error}") from None


def thaw(network: Network, module: nn.Module, width: int) -> bool:
    """Give a module the weights of a network, and say whether it now freezes to that network."""
    with suppress(ValueError, IndexError, RuntimeError), _in_eval_mode(module):
        for (k, j), weights in recorded(module, width)[1].items():
            weights.data.copy_(torch.tensor(network.steps[k].operands[j]))
    return bool(freeze(module, width).to_dict()["steps"] == network.to_dict()["steps"])


def recorded(module: nn.Module, width: int) -> tuple[Network, dict[tuple[int, int], Tensor]]:
    """In its present mode, and with the views of its weights that are the network's constants, by
    step and operand. There are none if it computes with its weights alone, or cuts a gradient."""
    weights = [x for x in (*module.parameters(), *module.buffers()) if x.is_floating_point()]
    rng = np.random.default_rng(0)  # torch's generator belongs to the learner
    sample = rng.normal(size=(CHECKED_ROWS, width)) * np.geomspace(0.1, 10, CHECKED_ROWS)[:, None]
    inputs = torch.tensor(sample).to(weights[0] if weights else torch.zeros(())).requires_grad_()
    with _Recorder(traced := inputs[:TRACED_ROWS].clone(), weights) as recorder:
        output = module(traced)
    steps = recorder.steps_to(output)
    network = Network(width, [step(name, *map(_plain, operands)) for name, operands in steps])
    module(inputs.clone())  # which may fill caches
    with changing_nothing(module):
        expected = module(inputs.clone())
    _compare(network(sample), _plain(expected))
    held = {(k, j): x for k, (_, operands) in enumerate(steps) for j, x in enumerate(operands)}
    held = {place: x for place, x in held.items() if isinstance(x, Tensor)}
    return network, held if recorder.is_plain and all(
        map(recorder.is_weight, held.values())
    ) else {}


def _plain(x: Any) -> Any:
    return x.float().numpy(force=True) if isinstance(x, Tensor) else x


@contextmanager
def _in_eval_mode(module: nn.Module) -> Iterator[None]:
    modes = {part: part.training for part in module.modules()}
    module.eval()
    try:
        yield
    finally:
        for part, mode in modes.items():
            part.training = mode


def _compare(found: np.ndarray, expected: np.ndarray) -> None:
    scale = np.abs(np.nan_to_num(expected)).max(axis=1, keepdims=True) + 0.01
    if not np.allclose(found / scale, expected / scale, rtol=0, atol=TOLERANCE, equal_nan=True):
        raise ValueError("a row's output must depend on that row alone, with no state or chance")


class _Recorder(TorchFunctionMode):
    """Follows the tensors that depend on the input. Each is a value: its rows, flattened."""

    def __init__(self, inputs: Tensor, weights: list[Tensor]) -> None:
        super().__init__()
        self.steps: list[Step] = []
        # A tensor that cannot be held has the reason instead, which matters only if it is used.
        self._values: dict[int, int | ValueError] = {id(inputs): 0}
        self._alive = [inputs]  # so that no id is used twice
        self._weights = {x.untyped_storage().data_ptr() for x in weights}
        self.is_plain = True  # while its steps alone read the weights, and pass every gradient on

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        kwargs, name = kwargs or {}, torch_calls.name_of(func)
        result = func(*args, **kwargs)
        if name in torch_calls.SHAPE_ONLY or not any(map(self.follows, _tensors(args, kwargs))):
            self.is_plain &= not any(map(self.is_weight, _tensors(args, kwargs)))
            return result
        if name in torch_calls.READS_DATA:
            raise ValueError(f"it reads or writes a tensor's entries from Python, with `{name}`")
        results = list(_tensors(result))
        try:
            values = torch_calls.translate(self, func, args, kwargs, results)
        except ValueError as error:
            values = [error] * len(results)
        self._values |= zip(map(id, results), values, strict=True)
        self._alive += results
        self.is_plain &= all(x.requires_grad for x in results)
        return result

    def follows(self, x: Any) -> bool:
        return id(x) in self._values

    def is_weight(self, x: Tensor) -> bool:
        return x.untyped_storage().data_ptr() in self._weights

    def value(self, x: Tensor) -> int:
        if isinstance(value := self._values[id(x)], ValueError):
            raise value
        return value

    def add(self, operation: str, *operands: Any) -> int:
        kept = (x.clone() if torch.is_tensor(x) and not self.is_weight(x) else x for x in operands)
        self.steps.append(Step(operation, tuple[Any, ...](kept)))  # the others may yet change
        return len(self.steps)

    def steps_to(self, output: Any) -> list[Step]:
        """Only those that the output needs, numbered afresh."""
        if not isinstance(output, Tensor) or output.ndim != 2 or not self.follows(output):
            raise ValueError("it must return one (rows, outputs) tensor that depends on its input")
        needed = {0, self.value(output) or self.add("multiply", 0, 1.0)}
        for number in range(len(self.steps), 0, -1):
            if number in needed:
                needed |= {x for x in self.steps[number - 1].operands if type(x) is int}
        numbers = {old: new for new, old in enumerate(sorted(needed))}
        return [
            Step(name, tuple(numbers[x] if type(x) is int else x for x in operands))
            for number, (name, operands) in enumerate(self.steps, 1)
            if number in needed
        ]


def _tensors(*nested: Any) -> Iterator[Tensor]:
    for x in nested:
        if isinstance(x, Tensor):
            yield x
        elif isinstance(x, tuple | list | dict):
            yield from _tensors(*(x.values() if isinstance(x, dict) else x))
