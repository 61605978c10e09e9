"""CasADi as a back end for traced expressions."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import casadi
import numpy as np

from quad_mj.expressions import NUMPY, Expression, apply

_RENAMED = {
    **{"add": "plus", "subtract": "minus", "multiply": "times", "divide": "rdivide"},
    **{"minimum": "fmin", "maximum": "fmax", "absolute": "fabs", "where": "if_else"},
    **{"less": "lt", "less_equal": "le", "equal": "eq"},
}
CASADI = {name: getattr(casadi, _RENAMED.get(name, name)) for name in NUMPY.keys() - {"negative"}}
CASADI["negative"] = lambda x: -x


_CODES = {
    **{"add": "ADD", "subtract": "SUB", "multiply": "MUL", "divide": "DIV", "power": "POW"},
    **{"negative": "NEG", "minimum": "FMIN", "maximum": "FMAX", "absolute": "FABS"},
    **{"arcsinh": "ASINH", "arcsin": "ASIN", "arccos": "ACOS", "arctan": "ATAN"},
    **{"arctan2": "ATAN2", "less": "LT", "less_equal": "LE", "equal": "EQ", "not_equal": "NE"},
    **{"square": "SQ", "reciprocal": "INV", "copysign": "COPYSIGN", "logical_not": "NOT"},
    **{"logical_and": "AND", "logical_or": "OR"},
}
_INSTRUCTIONS: dict[int, Callable[..., Any]] = {
    **{
        getattr(casadi, f"OP_{_CODES.get(name, name.upper())}"): partial(apply, name)
        for name in {*NUMPY, *_CODES} - {"where"}
    },
    casadi.OP_CONSTPOW: partial(apply, "power"),
    casadi.OP_TWICE: partial(apply, "multiply", 2),
    casadi.OP_IF_ELSE_ZERO: lambda condition, x: apply("where", condition, x, 0),
}


def expressions_of(vector: Any, symbols: Mapping[str, Any]) -> list[Any]:
    """The way back: the entries of a CasADi vector, as expressions of symbols with these names."""
    function = casadi.Function("vector", list(symbols.values()), [casadi.densify(vector)])
    names, slots, found = list(symbols), dict[int, Any](), [0.0] * vector.numel()
    for k in range(function.n_instructions()):
        code, reads = function.instruction_id(k), function.instruction_input(k)
        place = function.instruction_output(k)[-1]
        if code == casadi.OP_OUTPUT:
            found[place] = slots[reads[0]]
        elif code == casadi.OP_INPUT:
            slots[place] = Expression("symbol", names[reads[0]], reads[1])
        elif code == casadi.OP_CONST:
            slots[place] = function.instruction_constant(k)
        else:
            slots[place] = _INSTRUCTIONS[code](*(slots[slot] for slot in reads))
    return found


class InPlace:
    """A CasADi function on flat NumPy arrays of its own, which spares it all conversions."""

    def __init__(self, function: Any) -> None:
        self.buffer, self.evaluate = function.buffer()
        self.given = {name: np.zeros(function.nnz_in(name)) for name in function.name_in()}
        self.found = {name: np.zeros(function.nnz_out(name)) for name in function.name_out()}
        for index, array in enumerate(self.given.values()):
            self.buffer.set_arg(index, array.data)
        for index, array in enumerate(self.found.values()):
            self.buffer.set_res(index, array.data)

    def __call__(self, **given: np.ndarray) -> dict[str, np.ndarray]:
        for name, values in given.items():
            self.given[name].reshape(values.shape)[:] = values
        self.evaluate()
        return self.found
