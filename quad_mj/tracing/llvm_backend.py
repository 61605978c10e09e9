"""LLVM as a back end for traced expressions: one loop of machine code over the rows of arrays."""

import ctypes
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np
from llvmlite import binding, ir

from quad_mj.expressions import NUMPY, Backend, evaluate

DOUBLE, INDEX, ADDRESS = ir.DoubleType(), ir.IntType(64), ir.PointerType()
_IN_LIBM = {
    **{"power": "pow", "absolute": "llvm.fabs.f64", "sqrt": "llvm.sqrt.f64"},
    **{"floor": "llvm.floor.f64", "arcsinh": "asinh", "arcsin": "asin", "arccos": "acos"},
    **{"arctan": "atan", "arctan2": "atan2"},
}


class Loop:
    """Fills each array that `results` names, from the arrays that its symbols name.

    A row is read whole before any of it is written.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], results: Mapping[str, list[Any]]) -> None:
        counts = {len(array) for array in arrays.values()}
        if len(counts) > 1 or any(array.dtype != float for array in arrays.values()):
            raise TypeError("the arrays must be float64, with equally many rows")
        if any(len(entries) != arrays[name][0].size for name, entries in results.items()):
            raise TypeError("a result must fill one row")
        self.arrays = dict(arrays)  # the code holds only their addresses
        addresses = [array.ctypes.data for array in arrays.values()]
        self._table = (ctypes.c_void_p * len(addresses))(*addresses)
        self._engine, function = _machine_code(str(_module(arrays, results)))
        self.run = partial(function, self._table)  # quicker than a call of this object

    def __call__(self) -> None:
        self.run()


class _Row:
    """The entries of an array's current row, numbered in C order."""

    def __init__(self, code: ir.IRBuilder, address: Any, array: np.ndarray, row: Any) -> None:
        stride, *strides = (step // array.itemsize for step in array.strides)
        self.code, self.start = code, self._moved(code, address, code.mul(row, INDEX(stride)))
        self.offsets = [int(np.dot(index, strides)) for index in np.ndindex(array.shape[1:])]

    def __getitem__(self, index: int) -> Any:
        return self.code.load(self._entry(index), typ=DOUBLE)

    def __setitem__(self, index: int, value: Any) -> None:
        self.code.store(_value(value), self._entry(index))

    def _entry(self, index: int) -> Any:
        return self._moved(self.code, self.start, INDEX(self.offsets[index]))

    @staticmethod
    def _moved(code: ir.IRBuilder, address: Any, entries: Any) -> Any:
        return code.gep(address, [entries], source_etype=DOUBLE)


def _module(arrays: Mapping[str, np.ndarray], results: Mapping[str, list[Any]]) -> ir.Module:
    function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), [ADDRESS]), "loop")
    start, body, end = (function.append_basic_block() for _ in range(3))
    code, (table,) = ir.IRBuilder(start), function.args
    slots = (code.gep(table, [INDEX(k)], source_etype=ADDRESS) for k in range(len(arrays)))
    addresses = dict(zip(arrays, (code.load(slot, typ=ADDRESS) for slot in slots), strict=True))
    code.branch(body)

    code.position_at_end(body)
    row = code.phi(INDEX)
    rows = {name: _Row(code, addresses[name], array, row) for name, array in arrays.items()}
    places = [(rows[name], k) for name, entries in results.items() for k in range(len(entries))]
    values = evaluate((x for entries in results.values() for x in entries), _backend(code), rows)
    for (target, k), value in zip(places, values, strict=True):
        target[k] = value
    following, count = code.add(row, INDEX(1)), len(next(iter(arrays.values()), ()))
    row.add_incoming(INDEX(0), start)
    row.add_incoming(following, body)
    code.cbranch(code.icmp_signed("<", following, INDEX(count)), body, end)
    ir.IRBuilder(end).ret_void()
    return function.module


def _backend(code: ir.IRBuilder) -> Backend:
    def truth(relation: str, x: Any, y: Any) -> Any:
        return code.uitofp(code.fcmp_ordered(relation, x, y), DOUBLE)

    def unless_nan(x: Any, result: Any) -> Any:
        return code.select(code.fcmp_unordered("uno", x, x), x, result)

    def extreme(relation: str, x: Any, y: Any) -> Any:
        return unless_nan(x, code.select(code.fcmp_ordered(relation, x, y), x, y))

    def from_libm(name: str, *operands: Any) -> Any:
        module, kind = code.module, ir.FunctionType(DOUBLE, [DOUBLE] * len(operands))
        return code.call(module.globals.get(name) or ir.Function(module, kind, name), operands)

    zero = DOUBLE(0)
    operations: dict[str, Callable[..., Any]] = {
        **{name: partial(from_libm, _IN_LIBM.get(name, name)) for name in NUMPY},
        **{"add": code.fadd, "subtract": code.fsub, "multiply": code.fmul, "divide": code.fdiv},
        **{"negative": code.fneg, "minimum": partial(extreme, "<")},
        **{"maximum": partial(extreme, ">"), "less": partial(truth, "<")},
        **{"less_equal": partial(truth, "<="), "equal": partial(truth, "==")},
        "sign": lambda x: unless_nan(x, code.fsub(truth(">", x, zero), truth("<", x, zero))),
        "where": lambda test, x, y: code.select(code.fcmp_unordered("!=", test, zero), x, y),
    }
    return {name: partial(_on_values, each) for name, each in operations.items()}


def _on_values(operation: Callable[..., Any], *operands: Any) -> Any:
    return operation(*map(_value, operands))


def _value(x: Any) -> Any:
    return DOUBLE(x) if isinstance(x, float) else x


@lru_cache(maxsize=256)
def _machine_code(source: str) -> tuple[Any, Any]:
    """The function, and the engine that it lives in."""
    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    machine = binding.Target.from_triple(binding.get_process_triple()).create_target_machine(
        binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten(), opt=1, jit=True
    )
    engine = binding.create_mcjit_compiler(binding.parse_assembly(source), machine)
    engine.finalize_object()
    return engine, ctypes.CFUNCTYPE(None, ctypes.c_void_p)(engine.get_function_address("loop"))
