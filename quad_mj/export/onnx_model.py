"""A program as an ONNX model. Every input and output has one row for each craft."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from quad_mj.control.policy import Policy
from quad_mj.export.program import Program
from quad_mj.export.trace import Value, in_order

OPSET, IR_VERSION = 17, 8
_OPERATORS = {
    "add": "Add",
    "subtract": "Sub",
    "multiply": "Mul",
    "divide": "Div",
    "negative": "Neg",
    "minimum": "Min",
    "maximum": "Max",
    "absolute": "Abs",
    "sign": "Sign",
    "sqrt": "Sqrt",
    "exp": "Exp",
    "sin": "Sin",
    "cos": "Cos",
}


def build(program: Program) -> bytes:
    graph = _Graph()
    graph.network(program.policy, graph.columns(program.observation), program.actions)
    inputs, outputs = dict(program.inputs), {program.output_name: program.output}
    if program.memory:
        inputs["memory"], outputs["next_memory"] = len(program.memory), program.memory
    for name, values in outputs.items():
        graph.columns(values, name)

    def declared(name: str, size: int) -> Any:
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", size])

    model = helper.make_model(
        helper.make_graph(
            graph.nodes,
            "quad_controller",
            [declared(name, size) for name, size in inputs.items()],
            [declared(name, len(values)) for name, values in outputs.items()],
            graph.constants,
        ),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="quad_mj",
        doc_string="\n".join(program.notes),
    )
    onnx.checker.check_model(model, full_check=True)
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self.names: dict[int, str] = {}
        self.done: set[int] = set()

    def columns(self, results: list[Any], name: str | None = None) -> str:
        """The results side by side."""
        for value in in_order(results, self.done):
            self.names[id(value)] = self._compute(value)
        # A constant needs a row for each craft too.
        zero = self._node("Mul", next(iter(self.names.values())), self._constant(0.0))
        columns = [
            self.names[id(x)]
            if isinstance(x, Value)
            else self._node("Add", zero, self._constant(x))
            for x in results
        ]
        return self._node("Concat", *columns, output=name, axis=1)

    def network(self, policy: Policy, observation: str, actions: int) -> None:
        x = self._node(
            "Reshape", observation, self._constant([-1, len(policy.weights[0])], np.int64)
        )
        for layer, weight in enumerate(policy.weights):
            x = self._node("MatMul", self._node("Relu", x) if layer else x, self._constant(weight))
            if policy.biases:
                x = self._node("Add", x, self._constant(policy.biases[layer]))
        x = self._node("Tanh", x) if policy.squash else x
        self._node("Reshape", x, self._constant([-1, actions], np.int64), output="action")

    def _compute(self, value: Value) -> str:
        if value.operation == "entry":
            name, index = value.operands
            return self._node("Gather", name, self._constant([index], np.int64), axis=1)
        operands = [
            self.names[id(x)] if isinstance(x, Value) else self._constant(x) for x in value.operands
        ]
        if value.operation == "log1p":
            return self._node("Log", self._node("Add", *operands, self._constant(1.0)))
        return self._node(_OPERATORS[value.operation], *operands)

    def _node(
        self, operator: str, *inputs: str, output: str | None = None, **attributes: Any
    ) -> str:
        output = output or f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, values: Any, kind: Any = np.float32) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, kind), name))
        return name
