"""Each operation as a C expression in single precision."""

import re
from functools import partial
from typing import Any

import numpy as np

from quad_mj.common.templates import literal

_SAME_NAME = ("floor", "sqrt", "exp", "log", "log1p", "tanh", "erf", "sin", "cos", "tan")
_FORMS = {
    "add": "({} + {})",
    "subtract": "({} - {})",
    "multiply": "({} * {})",
    "divide": "({} / {})",
    "negative": "(-{})",
    "power": "powf({}, {})",
    "root": "root({}, {})",
    "minimum": "lesser({}, {})",
    "maximum": "greater({}, {})",
    "absolute": "fabsf({})",
    "sign": "sign({})",
    "less": "is_below({}, {})",
    "less_equal": "is_at_most({}, {})",
    "equal": "is_equal({}, {})",
    "where": "choose({}, {}, {})",
    "arctan2": "atan2f({}, {})",
    **{f"arc{name}": f"a{name}f({{}})" for name in ("sin", "cos", "tan", "sinh")},
    **{name: f"{name}f({{}})" for name in _SAME_NAME},
}
# As NumPy's do, they pass a NaN on, so that it makes the sample a bad one.
HELPERS = {
    name: f"static inline float {name}({parameters}) {{ return {result}; }}"
    for name, parameters, result in (
        ("lesser", "float a, float b", "a > b || b != b ? b : a"),
        ("greater", "float a, float b", "a < b || b != b ? b : a"),
        ("root", "float x, float power", "x == 0.0f ? 0.0f : expf(power * logf(x))"),
        ("sign", "float x", "x > 0.0f ? 1.0f : x < 0.0f ? -1.0f : x"),
        ("is_below", "float a, float b", "(float)(a < b)"),
        ("is_at_most", "float a, float b", "(float)(a <= b)"),
        ("is_equal", "float a, float b", "(float)(a == b)"),
        ("choose", "float condition, float a, float b", "condition != 0.0f ? a : b"),
    )
}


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
