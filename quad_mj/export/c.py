"""A program as C99 that allocates nothing and needs only the maths library."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from quad_mj.common import QuadError, files
from quad_mj.common.templates import literal, render
from quad_mj.control.betaflight.tune import DSHOT
from quad_mj.control.ground import LAUNCH_THROTTLE, SHARE_OF_HOVER
from quad_mj.export.layouts import LAYOUTS, Frame
from quad_mj.export.program import RESULT_LIMIT, Program
from quad_mj.expressions import Expression, in_order
from quad_mj.tracing.array import translated
from quad_mj.tracing.network import ELEMENTWISE, Network

LONGEST_EXPRESSION = 48  # characters; a longer one gets a name
_FORMS = files.read_yaml(files.ASSETS / "c_operations.yaml")


def sources(program: Program, notes: list[str], gains: dict[str, Any]) -> dict[str, str]:
    """By file name."""
    writer = _Writer(program)
    statements, networks = list(writer.statements()), [x.operands[0] for x in writer.calls]
    network = _networks(networks, writer.work) if networks else ""
    code = "\n".join([network, *statements])
    parameters = [
        f"const float {name}[{math.prod(shape)}]" if shape else f"float {name}"
        for name, shape in program.inputs.items()
    ]
    values = {
        "program": program,
        "notes": notes,
        "gains": {_macro(name): gain for name, gain in gains.items()},
        "words": set(re.findall(r"\w+", code)),
        "network": network,
        "statements": statements,
        "parameters": parameters,
        "work_size": writer.work.size,
        "sizes": {name: math.prod(shape) for name, shape in program.inputs.items()},
        "result_limit": RESULT_LIMIT,
        "comment": comment,
    }
    return {name: render(name, **values) for name in ("quad_controller.h", "quad_controller.c")}


def adapter(program: Program, controller: Any, frame: Frame) -> tuple[dict[str, str], str]:
    """The files that run a program inside a firmware, if its inputs allow, and a note on them."""
    layout, names, hover = frame.layout, frame.layout["files"], controller.airframe.hover_throttle
    if layout is LAYOUTS["betaflight"] and {*program.inputs} != {"gyro", "setpoint", "collective"}:
        return {}, f"There is no {names[1]}, which passes on only gyro, setpoint and collective."
    facts = {"program": program, "controller": controller, "frame": frame, "comment": comment}
    facts |= {"dshot": DSHOT, "launch_collective": min(LAUNCH_THROTTLE, SHARE_OF_HOVER * hover)}
    return {name: render(name, **facts) for name in names}, layout["next"]


def _networks(networks: list[Network], work: "_Work") -> str:
    """Defines `network(x, y, work)`, for one part, then `network_2` and so on."""
    tables: dict[str, np.ndarray] = {}
    functions = [
        (_suffix(index), network, list(_NetworkWriter(network, tables, work).statements()))
        for index, network in enumerate(networks)
    ]
    return render("quad_network.c", functions=functions, tables=tables)


def _suffix(index: int) -> str:
    """Of the names that belong to a controller's first network, its second, and so on."""
    return f"_{index + 1}" if index else ""


def _macro(name: str) -> str:
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise QuadError(f"the gain {name!r} needs a name of letters, digits and underscores")
    return f"QUAD_{name.upper()}"


class _Work:
    """Arrays lie in the caller's struct, since a firmware's task has little stack."""

    size = 0

    def array(self, name: str, size: int) -> str:
        self.size += size
        return f"float *const {name} = work + {self.size - size};"


class _Writer:
    """Turns expressions into statements. Only what is shared or long gets a variable."""

    def __init__(self, program: Program) -> None:
        self.program, self.expressions = program, list(in_order(program.results))
        operands = [each for x in self.expressions for each in x.operands]
        self.uses = Counter(operands + program.results)
        self.texts: dict[Expression, str] = {}
        self.variables, self.work = 0, _Work()
        self.calls = [x for x in self.expressions if x.operation == "network"]
        self.holds = {call: hold for call in self.calls if (hold := self._hold(call))}

    def statements(self) -> Iterator[str]:
        """A result is stored as soon as it is known, which frees its register."""
        places = defaultdict(list)
        for index, result in enumerate(self.program.results):
            places[result].append(index)
        for x in self.expressions:
            yield from self._define(x)
            yield from (f"next[{index}] = {bare(self._text(x))};" for index in places.pop(x, ()))
        for number, indices in places.items():
            yield from (f"next[{index}] = {text_of(number)};" for index in indices)

    def _hold(self, call: Expression) -> tuple[Expression, int] | None:
        """If this network's actions only ever replace a stretch of the memory: when, and where."""
        network, *observation = call.operands
        actions = [x for x in self.expressions if x.operation == "action" and call in x.operands]
        found = set[Any]()
        for x in self.expressions:
            match x.operation, x.operands:
                case "where", (due, action, Expression(operands=("memory", index))):
                    if action in actions and self.uses[action] == 1:
                        found.add((due, index - action.operands[1], action))
        holds = {(due, start) for due, start, _ in found}
        is_whole = len(found) == len(observation) // network.width * network.outputs
        return holds.pop() if is_whole and len(holds) == 1 else None

    def _define(self, x: Expression) -> Iterator[str]:
        match x.operation, x.operands:
            case "symbol", (name, index):
                self.texts[x] = name if self.program.inputs.get(name) == () else f"{name}[{index}]"
            case "network", _:
                yield from self._call(x)
            case "where", (_, Expression(operands=(call, _)) as action, _) if call in self.holds:
                self.texts[x] = self.texts[action]
            case "action", (call, index):
                self.texts[x] = f"action{_suffix(self.calls.index(call))}[{index}]"
            case _:
                operands = (self.texts.get(each, each) for each in x.operands)
                self.texts[x] = text = written(x.operation, *operands)
                if self.uses[x] > 1 or len(text) > LONGEST_EXPRESSION:
                    self.variables += 1
                    self.texts[x] = f"t{self.variables}"
                    yield f"const float {self.texts[x]} = {bare(text)};"

    def _call(self, call: Expression) -> Iterator[str]:
        """Fills `action`. A network that is held runs only when it is due."""
        (network, *observation), suffix = call.operands, _suffix(self.calls.index(call))
        parts = len(observation) // network.width
        x, y, actions = f"observation{suffix}", f"action{suffix}", parts * network.outputs
        arguments = f"{x} + part * {network.width}, {y} + part * {network.outputs}, work"
        deciding = [
            *(f"{x}[{k}] = {bare(self._text(each))};" for k, each in enumerate(observation)),
            f"for (int part = 0; part < {parts}; ++part) network{suffix}({arguments});",
        ]
        yield from (self.work.array(x, len(observation)), self.work.array(y, actions))
        if call not in self.holds:
            yield from deciding
            return
        is_due, start = self.holds[call]
        holding = _loop(actions, f"{y}[j] = memory[{start} + j];")
        yield f"if ({self._text(is_due)} != 0.0f) {{"
        yield from (f"    {line}" for line in deciding)
        yield from ("} else {", f"    {holding}", "}")

    def _text(self, x: Any) -> str:
        return text_of(self.texts.get(x, x))


class _NetworkWriter:
    """Turns a network into constant tables, and a loop for each step."""

    def __init__(self, network: Network, tables: dict[str, np.ndarray], work: _Work) -> None:
        self.steps, self.widths = network.steps, network.widths
        self.arrays = ["x"]  # that holds each value
        self.tables, self.work = tables, work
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
                yield self.work.array(array := f"x{number}", self.widths[number])
            self.arrays.append(array)
            yield from self._step(operation, operands, array, self.widths[number])

    def _spare_array(self, number: int) -> str | None:
        """An elementwise step overwrites a value that is finished with, which spares memory."""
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


def written(operation: str, *operands: Any) -> str:
    if operation == "power" and isinstance(operands[1], float) and 0 < operands[1] < 1:
        operation = "root"  # such as a speed curve; powf takes a kilobyte more
    form, texts = _FORMS[operation], map(text_of, operands)
    return form.format(*(texts if form.startswith("(") else map(bare, texts)))


def text_of(x: Any) -> str:
    """A number as a literal. Infinity, which fast maths may not have, becomes the largest float."""
    largest = float(np.finfo(np.float32).max)
    if isinstance(x, str):
        return x
    return "NAN" if np.isnan(x) else literal(min(max(x, -largest), largest))


def bare(text: str) -> str:
    return text[1:-1] if text.startswith("(") else text


def comment(text: str) -> str:
    """Plain ASCII that cannot end the comment which holds it."""
    plain = text.replace("²", "^2").replace("³", "^3")
    return re.sub(r"[^ -~]|[*?\\]", " ", plain)


BACKEND = {operation: partial(written, operation) for operation in _FORMS}
