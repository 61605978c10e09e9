"""A program as an ONNX model. Every input and output has one row for each craft."""

import math
from typing import Any

import numpy as np
import onnx
from onnx import helper

from quad_mj.export import guard
from quad_mj.export.onnx_graph import Graph
from quad_mj.export.program import Program
from quad_mj.expressions import evaluate

OPSET, IR_VERSION = 17, 8


def build(program: Program, notes: list[str]) -> bytes:
    graph, memory = Graph(), (guard.memory_size(program),)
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
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", *shape])


def _guard(graph: Graph, program: Program, results: str, columns: dict[str, list[str]]) -> None:
    """Give `next_memory` and `throttle`. `results` is the next memory after a good sample."""
    node, size = graph.node, guard.memory_size(program)

    def within(x: str, limit: Any) -> str:
        return node("LessOrEqual", node("Abs", x), limit)  # false for NaN

    limits = [limit for name, limit in guard.limits(program).items() for _ in columns[name]]
    sample = [column for name in program.inputs for column in columns[name]]
    passed = within(node("Concat", *sample, results, axis=1), limits + [guard.RESULT_LIMIT] * size)
    is_good = graph.as_bool(node("ReduceMin", graph.as_float(passed), axes=[1]))

    is_patient = within(columns["memory"][-1], guard.patience(program) - 1)
    held = node("Where", is_patient, node("Add", "memory", np.eye(size)[-1]), 0.0)
    memory = node("Where", is_good, results, held, output="next_memory")
    last = graph.take(memory, range(size - 5, size - 1))
    node("Where", within(last, 1.0), node("Abs", last), 0.0, output="throttle")
