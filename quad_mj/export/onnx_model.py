"""A program as an ONNX model. Every input and output has one row for each craft."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from quad_mj.export.program import RESULT_LIMIT, Program
from quad_mj.expressions import evaluate
from quad_mj.tracing.array import translated
from quad_mj.tracing.network import ELEMENTWISE, Network

OPSET, IR_VERSION = 17, 8
_SAME_NAME = ("sign", "floor", "sqrt", "exp", "log", "tanh", "erf", "sin", "cos", "tan")
_OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "power": "Pow",
    "negative": "Neg",
    "minimum": "Min",
    "maximum": "Max",
    "absolute": "Abs",
    **{f"arc{name}": f"A{name}" for name in ("sin", "cos", "tan", "sinh")},
    **{name: name.title() for name in _SAME_NAME},
}
_COMPARISONS = {"less": "Less", "less_equal": "LessOrEqual", "equal": "Equal"}


def build(program: Program, notes: list[str]) -> bytes:
    graph, memory = Graph(), (program.memory_size,)
    inputs = {name: shape or (1,) for name, shape in program.inputs.items()} | {"memory": memory}
    columns = {name: graph.split(name, math.prod(shape)) for name, shape in inputs.items()}
    results = graph.side_by_side(evaluate([*program.results, 0.0], graph.backend, columns))
    _guard(graph, program, results, columns)
    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "quad_controller",
            [_declared(name, shape) for name, shape in inputs.items()],
            [_declared("throttle", (4,)), _declared("next_memory", memory)],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="quad_mj",
        doc_string="\n".join(notes),
    )
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())


def _declared(name: str, shape: tuple[int, ...]) -> Any:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", *shape])


def _guard(graph: "Graph", program: Program, results: str, columns: dict[str, list[str]]) -> None:
    """Give `next_memory` and `throttle`. `results` is the next memory after a good sample."""
    node, size = graph.node, program.memory_size

    def within(x: str, limit: Any) -> str:
        return node("LessOrEqual", node("Abs", x), limit)  # false for NaN

    limits = [limit for name, limit in program.limits.items() for _ in columns[name]]
    sample = [column for name in program.inputs for column in columns[name]]
    passed = within(node("Concat", *sample, results, axis=1), limits + [RESULT_LIMIT] * size)
    is_good = graph.as_bool(node("ReduceMin", graph.as_float(passed), axes=[1]))

    is_patient = within(columns["memory"][-1], program.patience - 1)
    held = node("Where", is_patient, node("Add", "memory", np.eye(size)[-1]), 0.0)
    memory = node("Where", is_good, results, held, output="next_memory")
    last = graph.take(memory, range(size - 5, size - 1))
    node("Where", within(last, 1.0), node("Abs", last), 0.0, output="throttle")


class Graph:
    """Expressions and networks as nodes. A value is the name of a tensor, or a constant."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._known: dict[Any, str] = {}
        self.backend: dict[str, Callable[..., Any]] = {
            **{name: partial(self.node, operator) for name, operator in _OPERATORS.items()},
            **{name: partial(self._compare, operator) for name, operator in _COMPARISONS.items()},
            "where": lambda condition, x, y: self.node("Where", self.as_bool(condition), x, y),
            "log1p": lambda x: translated(_log1p, self.backend, x),
            "arctan2": lambda y, x: translated(_arctan2, self.backend, y, x),
            "network": self._network,
            "action": lambda actions, index: self.take(actions, [index]),
        }

    def node(self, operator: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        output = output or f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def take(self, x: str, columns: Iterable[int]) -> str:
        return self.node("Gather", x, self._constant(list(columns), np.int64), axis=1)

    def split(self, x: str, size: int) -> list[str]:
        """Its entries, each (n, 1)."""
        flat = self.node("Flatten", x)
        return [self.take(flat, [index]) for index in range(size)]

    def side_by_side(self, columns: Iterable[Any]) -> str:
        """Of (n, 1) tensors and numbers."""
        shape = self.node("Shape", self.take("memory", [0]))
        tensors = [x if isinstance(x, str) else self.node("Expand", x, shape) for x in columns]
        return self.node("Concat", *tensors, axis=1)

    def as_bool(self, x: str) -> str:
        return self.node("Cast", x, to=TensorProto.BOOL)

    def as_float(self, x: str) -> str:
        return self.node("Cast", x, to=TensorProto.FLOAT)

    def _compare(self, operator: str, x: Any, y: Any) -> str:
        return self.as_float(self.node(operator, x, y))

    def _network(self, network: Network, *observation: Any) -> str:
        values = [self._reshape(self.side_by_side(observation), network.width)]
        for operation, operands in network.steps:
            arrays = [values[x] if isinstance(x, int) else x for x in operands]
            values.append(self._step(operation, *arrays))
        return self._reshape(values[-1], len(observation) // network.width * network.outputs)

    def _step(self, operation: str, x: Any, *others: Any) -> str:
        match operation:
            case "linear":
                product = self.node("MatMul", x, others[0])
                return self.node("Add", product, others[1]) if others[1:] else product
            case "take":
                return self.take(x, others[0])
            case "concatenate":
                return self.node("Concat", x, *others, axis=1)
            case "sum":
                return self.node("ReduceSum", x, self._constant([1], np.int64))
            case "max":
                return self.node("ReduceMax", x, axes=[1])
        return str(translated(ELEMENTWISE[operation], self.backend, x, *others))

    def _reshape(self, x: str, width: int) -> str:
        return self.node("Reshape", x, self._constant([-1, width], np.int64))

    def _constant(self, values: Any, kind: Any = np.float32) -> str:
        largest = float(np.finfo(np.float32).max)
        array = np.asarray(np.clip(values, -largest, largest), kind)
        if (key := (kind, array.shape, array.tobytes())) not in self._known:
            self._known[key] = f"c{len(self.constants)}"
            self.constants.append(numpy_helper.from_array(array, self._known[key]))
        return self._known[key]


def _log1p(x: Any) -> Any:
    """ONNX has none, and 1 + x would lose a small x."""
    return np.where(abs(x) < 1e-2, x * (1 - x * (1 / 2 - x / 3)), np.log(1 + x))


def _arctan2(y: Any, x: Any) -> Any:
    """ONNX has none. The angle is found in the first octant, and then mirrored."""
    short, long = np.minimum(abs(x), abs(y)), np.maximum(abs(x), abs(y))
    angle = np.arctan(short / np.maximum(long, 1e-37))
    angle = np.where(abs(y) > abs(x), np.pi / 2 - angle, angle)
    return np.copysign(np.where(x < 0, np.pi - angle, angle), y)
