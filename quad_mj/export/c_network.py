"""A network as C: constant tables, and a loop for each step."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from quad_mj.common.templates import render
from quad_mj.export.c_syntax import BACKEND, bare, text_of, written
from quad_mj.tracing.array import translated
from quad_mj.tracing.network import ELEMENTWISE, Network


def suffix(index: int) -> str:
    """Of the names that belong to a controller's first network, its second, and so on."""
    return f"_{index + 1}" if index else ""


def source(networks: list[Network]) -> str:
    """Defines `network(x, y)`, for one part, then `network_2` and so on."""
    tables: dict[str, np.ndarray] = {}
    functions = [
        (suffix(index), network, list(_Writer(network, tables).statements()))
        for index, network in enumerate(networks)
    ]
    has_layers = any(step.operation == "linear" for each in networks for step in each.steps)
    return render("quad_network.c", functions=functions, tables=tables, has_layers=has_layers)


def call(
    network: Network, observation: list[str], suffix: str, hold: tuple[str, int] | None
) -> Iterator[str]:
    """Statements that fill `action`. `hold` is when to decide, and where the last action is."""
    parts = len(observation) // network.width
    x, y, actions = f"observation{suffix}", f"action{suffix}", parts * network.outputs
    deciding = [
        *(f"{x}[{index}] = {text};" for index, text in enumerate(observation)),
        f"for (int part = 0; part < {parts}; ++part)",
        f"    network{suffix}({x} + part * {network.width}, {y} + part * {network.outputs});",
    ]
    yield f"float {x}[{len(observation)}], {y}[{actions}];"
    if hold is None:
        yield from deciding
        return
    is_due, start = hold
    holding = _loop(actions, f"{y}[j] = memory[{start} + j];")
    yield f"if ({is_due} != 0.0f) {{"
    yield from (f"    {line}" for line in deciding)
    yield from ("} else {", f"    {holding}", "}")


class _Writer:
    def __init__(self, network: Network, tables: dict[str, np.ndarray]) -> None:
        self.steps, self.widths = network.steps, network.widths
        self.arrays = ["x"]  # that holds each value
        self.tables = tables
        self.last_use = {
            x: number
            for number, step in enumerate(self.steps, 1)
            for x in step.operands
            if type(x) is int
        }

    def statements(self) -> Iterator[str]:
        for number, (operation, operands) in enumerate(self.steps, 1):
            array = "y" if number == len(self.steps) else self._spare_array(number)
            if array is None:
                yield f"float {(array := f'x{number}')}[{self.widths[number]}];"
            self.arrays.append(array)
            yield from self._step(operation, operands, array, self.widths[number])

    def _spare_array(self, number: int) -> str | None:
        """An elementwise step overwrites a value that is finished with, which spares the stack."""
        operation, operands = self.steps[number - 1]
        for x in operands if operation in ELEMENTWISE else ():
            is_finished = type(x) is int and x > 0 and self.last_use[x] == number
            if is_finished and self.widths[x] == self.widths[number]:
                return self.arrays[x]
        return None

    def _step(self, operation: str, operands: Any, y: str, width: int) -> Iterator[str]:
        if operation in ELEMENTWISE:
            entry = translated(ELEMENTWISE[operation], BACKEND, *map(self._entry, operands))
            yield _loop(width, f"{y}[j] = {bare(text_of(entry))};")
            return
        x, inputs = self.arrays[operands[0]], self.widths[operands[0]]
        if operation == "linear":
            weights, biases = [*map(self._table, operands[1:]), "0"][:2]
            yield f"layer({x}, {inputs}, {weights}, {biases}, {y}, {width});"
        elif operation == "take":
            yield _loop(width, f"{y}[j] = {x}[{self._table(operands[1])}[j]];")
        elif operation == "concatenate":
            starts = np.cumsum([0, *(self.widths[block] for block in operands)])
            for block, start in zip(operands, starts, strict=False):
                yield _loop(self.widths[block], f"{y}[{start} + j] = {self.arrays[block]}[j];")
        else:
            combined = written({"sum": "add", "max": "maximum"}[operation], f"{y}[0]", f"{x}[j]")
            yield f"{y}[0] = {x}[0];"
            yield _loop(inputs, f"{y}[0] = {bare(combined)};", start=1)

    def _entry(self, x: int | np.ndarray) -> str | float:
        if isinstance(x, int):
            return f"{self.arrays[x]}[{'j' if self.widths[x] > 1 else 0}]"
        return f"{self._table(x)}[j]" if x.size > 1 else float(x[0])

    def _table(self, values: np.ndarray) -> str:
        self.tables[name := f"TABLE_{len(self.tables) + 1}"] = values
        return name


def _loop(end: int, body: str, start: int = 0) -> str:
    return f"for (int j = {start}; j < {end}; ++j) {body}"
