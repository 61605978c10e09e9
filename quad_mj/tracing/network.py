"""A trained network as a short list of named operations, so that flying it needs only NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np


def _erf(x: np.ndarray) -> np.ndarray:
    from scipy.special import erf  # slow to import, and only GELU needs it

    return erf(x)


def _linear(x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
    y = x @ weight
    return y if bias is None else np.add(y, bias, out=y)


_UFUNCS = (
    *("add", "subtract", "multiply", "divide", "power", "minimum", "maximum", "negative", "abs"),
    *("sign", "sqrt", "exp", "log", "log1p", "sin", "cos", "atan", "asinh", "tanh"),
)
# The exporter traces these, so each is written once.
ELEMENTWISE: dict[str, Callable[..., np.ndarray]] = {
    **{name: getattr(np, name) for name in _UFUNCS},
    "clamp": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    "erf": _erf,
    "relu": lambda x: np.maximum(x, 0),
    "leaky_relu": lambda x, slope: np.maximum(x, 0) + slope * np.minimum(x, 0),
    "elu": lambda x, alpha: np.maximum(x, 0) + alpha * (np.exp(np.minimum(x, 0)) - 1),
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),
    "softplus": lambda x: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
}
OPERATIONS: dict[str, Callable[..., np.ndarray]] = ELEMENTWISE | {
    "linear": _linear,
    "take": lambda x, columns: x[:, columns],
    "concatenate": lambda *blocks: np.concatenate(blocks, axis=1),
    "sum": lambda x: x.sum(axis=1, keepdims=True),
    "max": lambda x: x.max(axis=1, keepdims=True),
}


class Step(NamedTuple):
    """An operand is a constant array, or the number of an earlier value: 0 is the input, and k
    is the result of the k-th step. Every value has the shape (rows, its width)."""

    operation: str
    operands: tuple[int | np.ndarray, ...]


@dataclass(frozen=True, eq=False)
class Network:
    """Maps each part of an observation, `width` wide, to that part of the action.

    The last `memory` of its inputs are what the last `memory` of its outputs were a step ago.
    """

    width: int
    steps: Sequence[Step]
    memory: int = 0

    def __post_init__(self) -> None:
        if type(self.width) is not int or not 0 < self.width <= 2**20 or not self.steps:
            raise ValueError("the network needs a width and at least one step")
        if self.memory not in range(min(self.width, self.outputs)) or type(self.memory) is not int:
            raise ValueError("the network's memory does not fit it")

    @cached_property
    def widths(self) -> list[int]:
        """Of every value. Finding them checks the steps."""
        widths = [self.width]
        for number, (operation, operands) in enumerate(self.steps, 1):
            if not all(np.isfinite(x).all() for x in operands):
                raise ValueError("the network's weights are not all finite")
            try:
                widths.append(_width(operation, operands, widths))
            except (ValueError, TypeError, IndexError) as error:
                raise ValueError(f"step {number} of the network, {operation!r}: {error}") from None
        return widths

    @property
    def outputs(self) -> int:
        return self.widths[-1]

    def __call__(self, observation: np.ndarray) -> np.ndarray:
        values = [np.asarray(observation, np.float32).reshape(-1, self.width)]
        for operation, operands in self.steps:
            arrays = [values[x] if type(x) is int else x for x in operands]
            values.append(OPERATIONS[operation](*arrays))
        return values[-1].reshape(len(observation), -1)

    def to_dict(self) -> dict[str, Any]:
        steps = [[name, *map(_plain, operands)] for name, operands in self.steps]
        return {"width": self.width, "steps": steps, "memory": self.memory}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> "Network":
        """Raises ValueError, TypeError or KeyError for anything but a whole, finite network."""
        return cls(saved["width"], [step(*each) for each in saved["steps"]], saved.get("memory", 0))

    @classmethod
    def from_layers(cls, weights: Sequence[Any], biases: Sequence[Any], squash: bool) -> "Network":
        """A ReLU network, from (inputs, outputs) weights. `biases` may be empty."""
        if not len(weights) or len(biases) not in (0, len(weights)):
            raise ValueError("the network needs layers, and a bias for all of them or for none")
        steps: list[Step] = []
        for layer, weight in enumerate(weights):
            steps += [step("relu", len(steps))] if layer else []
            steps += [step("linear", len(steps), weight, *biases[layer : layer + 1])]
        return cls(len(weights[0]), steps + ([step("tanh", len(steps))] if squash else []))


def step(operation: str, *operands: Any) -> Step:
    """An int is the number of a value. Anything else is copied into a constant."""
    kind = np.intp if operation == "take" else np.float32
    with np.errstate(over="ignore"):  # what overflows is refused as not finite
        held = [x if type(x) is int else np.array(x, kind, order="C", ndmin=1) for x in operands]
    return Step(operation, tuple(held))


def _plain(operand: int | np.ndarray) -> Any:
    if isinstance(operand, np.ndarray) and operand.dtype == np.float32:
        return operand.astype(str).astype(float).tolist()  # float32's own digits read back exactly
    return np.asarray(operand).tolist()


def _width(operation: str, operands: Sequence[Any], widths: list[int]) -> int:
    if operation not in OPERATIONS:
        raise ValueError("there is no such operation")
    if len(operands) != getattr(OPERATIONS[operation], "nin", len(operands)):
        raise ValueError("it has the wrong number of operands")  # NumPy would write into a spare
    values = [x for x in operands if type(x) is int]
    if not values or not all(0 <= x < len(widths) for x in values):
        raise ValueError("it must use earlier values")
    ranks = [0 if type(x) is int else x.ndim for x in operands]
    allowed = {"linear": ([0, 2], [0, 2, 1]), "take": ([0, 1],)}.get(operation, ([0] * len(ranks),))
    if ranks not in allowed and not (operation in ELEMENTWISE and max(ranks) <= 1):
        raise ValueError("its constants have the wrong shape")
    if ranks == [0, 2, 1] and len(operands[2]) != operands[1].shape[1]:
        raise ValueError("its bias does not fit its weights")
    no_rows = [np.empty((0, widths[x]), np.float32) if type(x) is int else x for x in operands]
    if operation == "take" and not 0 <= operands[1].min() <= operands[1].max() < widths[values[0]]:
        raise ValueError("a column does not exist")
    if not (width := OPERATIONS[operation](*no_rows).shape[1]):
        raise ValueError("its result is empty")
    return int(width)
