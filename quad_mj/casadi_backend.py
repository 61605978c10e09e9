"""CasADi as a back end for traced expressions."""

from typing import Any

import casadi
import numpy as np

from quad_mj.expressions import NUMPY

_RENAMED = {
    **{"add": "plus", "subtract": "minus", "multiply": "times", "divide": "rdivide"},
    **{"minimum": "fmin", "maximum": "fmax", "absolute": "fabs", "where": "if_else"},
    **{"less": "lt", "less_equal": "le", "equal": "eq"},
}
CASADI = {name: getattr(casadi, _RENAMED.get(name, name)) for name in NUMPY.keys() - {"negative"}}
CASADI["negative"] = lambda x: -x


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
