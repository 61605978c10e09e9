"""A program as C99 that allocates nothing and needs only the maths library."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from quad_mj.common.errors import QuadError
from quad_mj.common.templates import render
from quad_mj.export import c_network, guard
from quad_mj.export.c_syntax import HELPERS, bare, comment, text_of, written
from quad_mj.export.program import Program
from quad_mj.expressions import Expression, in_order

LONGEST_EXPRESSION = 48  # characters; a longer one gets a name


def sources(program: Program, notes: list[str], gains: dict[str, Any]) -> dict[str, str]:
    """By file name."""
    writer = _Writer(program)
    statements, networks = list(writer.statements()), [x.operands[0] for x in writer.calls]
    network = c_network.source(networks) if networks else ""
    code = "\n".join([network, *statements])
    parameters = [
        f"const float {name}[{math.prod(shape)}]" if shape else f"float {name}"
        for name, shape in program.inputs.items()
    ]
    values = {
        "program": program,
        "notes": notes,
        "gains": {_macro(name): gain for name, gain in gains.items()},
        "helpers": [helper for name, helper in HELPERS.items() if re.search(rf"\b{name}\(", code)],
        "network": network,
        "statements": statements,
        "parameters": parameters,
        "unused": [x for x in ("memory", *program.inputs) if not re.search(rf"\b{x}\b", code)],
        "sizes": {name: math.prod(shape) for name, shape in program.inputs.items()},
        "guard": guard,
        "comment": comment,
    }
    return {name: render(name, **values) for name in ("quad_controller.h", "quad_controller.c")}


def _macro(name: str) -> str:
    if not re.fullmatch(r"\w+", name, re.ASCII):
        raise QuadError(f"the gain {name!r} needs a name of letters, digits and underscores")
    return f"QUAD_{name.upper()}"


class _Writer:
    """Turns expressions into statements. Only what is shared or long gets a variable."""

    def __init__(self, program: Program) -> None:
        self.program, self.expressions = program, list(in_order(program.results))
        operands = [each for x in self.expressions for each in x.operands]
        self.uses = Counter(operands + program.results)
        self.texts: dict[Expression, str] = {}
        self.variables = 0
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
            case "network", (network, *observation):
                texts = [bare(self._text(each)) for each in observation]
                hold = x in self.holds and (self._text(self.holds[x][0]), self.holds[x][1])
                suffix = c_network.suffix(self.calls.index(x))
                yield from c_network.call(network, texts, suffix, hold or None)
            case "where", (_, Expression(operands=(call, _)) as action, _) if call in self.holds:
                self.texts[x] = self.texts[action]
            case "action", (call, index):
                self.texts[x] = f"action{c_network.suffix(self.calls.index(call))}[{index}]"
            case _:
                operands = (self.texts.get(each, each) for each in x.operands)
                self.texts[x] = text = written(x.operation, *operands)
                if self.uses[x] > 1 or len(text) > LONGEST_EXPRESSION:
                    self.variables += 1
                    self.texts[x] = f"t{self.variables}"
                    yield f"const float {self.texts[x]} = {bare(text)};"

    def _text(self, x: Any) -> str:
        return text_of(self.texts.get(x, x))
