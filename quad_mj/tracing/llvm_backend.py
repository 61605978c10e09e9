"""LLVM as a back end for traced expressions: one loop of machine code over the rows of arrays."""

import ctypes
import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
from llvmlite import binding, ir

from quad_mj.expressions import NUMPY, Backend, evaluate

INDEX, ADDRESS = ir.IntType(64), ir.PointerType()
_NUMBERS = {"float64": ir.DoubleType(), "float32": ir.FloatType()}
_INTRINSICS = {"absolute": "llvm.fabs", "sqrt": "llvm.sqrt", "floor": "llvm.floor"}
_IN_LIBM = {"power": "pow", "arcsinh": "asinh", "arcsin": "asin", "arccos": "acos"}
_IN_LIBM |= {"arctan": "atan", "arctan2": "atan2"}
_VECTOR_ABI = {16: "b", 32: "d", 64: "e"}  # glibc's letter for x86's vectors of so many bytes


class Loop:
    """Fills each array that `results` names, from the arrays that its symbols name.

    A row is read whole before any of it is written. With `in_steps`, the arrays are (steps, rows,
    …), `run` takes the step, and neighbouring rows share SIMD instructions. So the rows must then
    lie side by side in memory, or all be one.
    """

    def __init__(
        self,
        arrays: Mapping[str, np.ndarray],
        results: Mapping[str, list[Any]],
        in_steps: bool = False,
    ) -> None:
        self.arrays = dict(arrays)  # the code holds only their addresses
        arrays = {name: x if in_steps else x[None] for name, x in arrays.items()}
        kinds = {(x.shape[1], x.dtype.name) for x in arrays.values()} or {(0, "float64")}
        count, number = kinds.pop()
        if kinds or number not in (_NUMBERS if in_steps else ["float64"]):
            raise TypeError("the arrays must be float64, with equally many rows")
        if any(len(entries) != arrays[name][0, 0].size for name, entries in results.items()):
            raise TypeError("a result must fill one row")
        addresses = [array.ctypes.data for array in arrays.values()]
        self._table = (ctypes.c_void_p * len(addresses))(*addresses)
        lanes = math.gcd(count, _vector_bytes() // np.dtype(number).itemsize) if in_steps else 1
        kind = ir.VectorType(_NUMBERS[number], lanes) if lanes > 1 else _NUMBERS[number]
        self._engine, function = _machine_code(str(_module(arrays, results, count, kind)))
        self.run = partial(function, self._table, *([] if in_steps else [0]))

    def __call__(self) -> None:
        self.run()


class _Row:
    """The entries of an array's current row, numbered in C order."""

    def __init__(self, code: "_Code", address: Any, array: np.ndarray, *place: Any) -> None:
        self.code, self.size, self.is_shared = code, array.itemsize, not array.strides[1]
        for index, stride in zip(place, array.strides, strict=False):
            address = code.moved(address, code.mul(index, INDEX(stride)))
        self.start, strides = address, array.strides[2:]
        self.offsets = [int(np.dot(index, strides)) for index in np.ndindex(array.shape[2:])]

    def __getitem__(self, index: int) -> Any:
        code, entry = self.code, self._entry(index)
        if self.is_shared:
            return code.joined([code.load(entry, typ=code.number)] * code.lanes)
        return code.load(entry, typ=code.kind, align=self.size)

    def __setitem__(self, index: int, value: Any) -> None:
        self.code.store(self.code.value(value), self._entry(index), align=self.size)

    def _entry(self, index: int) -> Any:
        return self.code.moved(self.start, INDEX(self.offsets[index]))


class _Code(ir.IRBuilder):  # type: ignore[misc]
    """Writes instructions on values of one `kind`: numbers, or vectors with a lane for each row."""

    def __init__(self, block: ir.Block, kind: Any) -> None:
        super().__init__(block)
        self.kind, self.number = kind, getattr(kind, "element", kind)
        self.lanes = getattr(kind, "count", 1)

    def value(self, x: Any) -> Any:
        return self.kind(x) if isinstance(x, float) else x

    def moved(self, address: Any, offset: Any) -> Any:
        return self.gep(address, [offset], source_etype=ir.IntType(8))

    def joined(self, numbers: list[Any]) -> Any:
        vector = self.kind(ir.Undefined)
        for lane, x in enumerate(numbers):
            vector = self.insert_element(vector, x, INDEX(lane)) if self.lanes > 1 else x
        return vector

    def called(self, name: str, *operands: Any) -> Any:
        kind = ir.FunctionType(operands[0].type, [x.type for x in operands])
        function = self.module.globals.get(name) or ir.Function(self.module, kind, name)
        return self.call(function, operands)

    def from_libm(self, name: str, *operands: Any) -> Any:
        """In glibc's vector form, where the system has that, and else a lane at a time."""
        name, size = (f"{name}f", 4) if self.number == ir.FloatType() else (name, 8)
        if self.lanes == 1:
            return self.called(name, *operands)
        abi = f"_ZGV{_VECTOR_ABI.get(size * self.lanes)}N{self.lanes}{'v' * len(operands)}_{name}"
        if binding.address_of_symbol(abi):
            return self.called(abi, *operands)
        lanes = ([self.extract_element(x, INDEX(k)) for x in operands] for k in range(self.lanes))
        return self.joined([self.called(name, *each) for each in lanes])


def _module(
    arrays: Mapping[str, np.ndarray], results: Mapping[str, list[Any]], count: int, kind: Any
) -> ir.Module:
    function = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), [ADDRESS, INDEX]), "loop")
    start, body, end = (function.append_basic_block() for _ in range(3))
    code, (table, step) = _Code(start, kind), function.args
    slots = (code.gep(table, [INDEX(k)], source_etype=ADDRESS) for k in range(len(arrays)))
    addresses = dict(zip(arrays, (code.load(slot, typ=ADDRESS) for slot in slots), strict=True))
    code.branch(body)

    code.position_at_end(body)
    row = code.phi(INDEX)
    rows = {name: _Row(code, addresses[name], array, step, row) for name, array in arrays.items()}
    places = [(rows[name], k) for name, entries in results.items() for k in range(len(entries))]
    values = evaluate((x for entries in results.values() for x in entries), _backend(code), rows)
    for (target, k), value in zip(places, values, strict=True):
        target[k] = value
    following = code.add(row, INDEX(code.lanes))
    row.add_incoming(INDEX(0), start)
    row.add_incoming(following, body)
    code.cbranch(code.icmp_signed("<", following, INDEX(count)), body, end)
    ir.IRBuilder(end).ret_void()
    return function.module


def _backend(code: _Code) -> Backend:
    def truth(relation: str, x: Any, y: Any) -> Any:
        return code.uitofp(code.fcmp_ordered(relation, x, y), code.kind)

    def unless_nan(x: Any, result: Any) -> Any:
        return code.select(code.fcmp_unordered("uno", x, x), x, result)

    def extreme(relation: str, x: Any, y: Any) -> Any:
        return unless_nan(x, code.select(code.fcmp_ordered(relation, x, y), x, y))

    def on_values(operation: Callable[..., Any], *operands: Any) -> Any:
        return operation(*map(code.value, operands))

    zero = code.value(0.0)
    operations: dict[str, Callable[..., Any]] = {
        **{name: partial(code.from_libm, _IN_LIBM.get(name, name)) for name in NUMPY},
        **{name: partial(code.called, intrinsic) for name, intrinsic in _INTRINSICS.items()},
        **{"add": code.fadd, "subtract": code.fsub, "multiply": code.fmul, "divide": code.fdiv},
        **{"negative": code.fneg, "minimum": partial(extreme, "<")},
        **{"maximum": partial(extreme, ">"), "less": partial(truth, "<")},
        **{"less_equal": partial(truth, "<="), "equal": partial(truth, "==")},
        "sign": lambda x: unless_nan(x, code.fsub(truth(">", x, zero), truth("<", x, zero))),
        "where": lambda test, x, y: code.select(code.fcmp_unordered("!=", test, zero), x, y),
    }
    return {name: partial(on_values, each) for name, each in operations.items()}


@cache
def _vector_bytes() -> int:
    """Of this processor's widest vectors. It also loads glibc's functions of vectors."""
    with suppress(RuntimeError):
        binding.load_library_permanently("libmvec.so.1")
    features = binding.get_host_cpu_features()
    return 64 if features.get("avx512dq") else 32 if features.get("avx2") else 16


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
    signature = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)
    return engine, signature(engine.get_function_address("loop"))
