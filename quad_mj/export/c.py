"""A program as C99 that allocates nothing and needs only <math.h>."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from quad_mj.control.law import GainLaw
from quad_mj.export.program import Program
from quad_mj.export.trace import Value, in_order
from quad_mj.templates import literal, render

_FORMS = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "negative": "(-{})",
    "minimum": "lesser({}, {})",
    "maximum": "greater({}, {})",
    "absolute": "fabsf({})",
    "sign": "sign({})",
    **{name: f"{name}f({{}})" for name in ("sqrt", "exp", "log1p", "sin", "cos")},
}
LONGEST_EXPRESSION = 48  # characters; a longer one gets a name


def sources(program: Program) -> dict[str, str]:
    """By file name."""
    writer = _Writer([*program.observation, *program.output, *program.memory])
    before = list(writer.assignments({"observation": program.observation}))
    after = list(writer.assignments({program.output_name: program.output, "next": program.memory}))
    parameters = ["quad_controller_t *controller"] if program.memory else []
    parameters += [
        f"float {name}" if name == "collective" else f"const float {name}[{size}]"
        for name, size in program.inputs.items()
    ]
    parameters.append(f"float {program.output_name}[{len(program.output)}]")
    used = "".join(before + after)
    helpers = [name for name in ("lesser", "greater", "sign") if f"{name}(" in used]
    values = {"program": program, "before": before, "after": after, "helpers": helpers}
    return {
        name: render(name, signature=",\n    ".join(parameters), **values)
        for name in ("quad_controller.h", "quad_controller.c")
    }


def gains_header(gains: dict[str, dict[str, Any]], law: GainLaw) -> dict[str, str]:
    return {"quad_controller.h": render("quad_gains.h", gains=gains, rate_hz=1 / law.dt)}


class _Writer:
    """Turns values into statements. Only what is shared or long gets a variable."""

    def __init__(self, results: list[Any]) -> None:
        operands = [x for value in in_order(results, set()) for x in value.operands]
        self.uses = Counter(map(id, operands + results))
        self.done: set[int] = set()
        self.texts: dict[int, str] = {}
        self.variables = 0

    def assignments(self, arrays: dict[str, list[Any]]) -> Iterator[str]:
        for array, results in arrays.items():
            for index, result in enumerate(results):
                for value in in_order([result], self.done):
                    yield from self._define(value)
                yield f"{array}[{index}] = {self._bare(result)};"

    def _define(self, value: Value) -> Iterator[str]:
        if value.operation == "entry":
            name, index = value.operands
            self.texts[id(value)] = name if name == "collective" else f"{name}[{index}]"
            return
        form = _FORMS[value.operation]
        texts = map(self._text if form.startswith("(") else self._bare, value.operands)
        self.texts[id(value)] = text = form.format(*texts)
        if self.uses[id(value)] > 1 or len(text) > LONGEST_EXPRESSION:
            self.variables += 1
            yield f"const float t{self.variables} = {self._bare(value)};"
            self.texts[id(value)] = f"t{self.variables}"

    def _text(self, value: Any) -> str:
        return self.texts[id(value)] if isinstance(value, Value) else literal(value)

    def _bare(self, value: Any) -> str:
        text = self._text(value)
        return text[1:-1] if text.startswith("(") else text
