"""LLVM as a back end for traced expressions: one loop of machine code over the rows of arrays."""

import ctypes
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np
from llvmlite import binding, ir

from quad_mj.expressions import NUMPY, Backend, evaluate

INDEX, ADDRESS = ir.IntType(64), ir.PointerType()
_SIGNATURE = ir.FunctionType(ir.VoidType(), [ADDRESS, INDEX])  # the arrays, and the step
_TO_CACHE = [*map(ir.IntType(32), (0, 2, 1))]  # a prefetch: to read, into the second level, of data
_NUMBERS = {"float64": ir.DoubleType(), "float32": ir.FloatType()}
_INTRINSICS = {"absolute": "llvm.fabs", "sqrt": "llvm.sqrt", "floor": "llvm.floor"}
_IN_LIBM = {"power": "pow", "arcsinh": "asinh", "arcsin": "asin", "arccos": "acos"}
_IN_LIBM |= {"arctan": "atan", "arctan2": "atan2"}
_VECTOR_ABI = {16: "b", 32: "d", 64: "e"}  # glibc's letter for x86's vectors of so many bytes

Stage = Mapping[str, list[Any]] | Callable[["Code"], None]  # results by name, or code of its own


class Loop:
    """Each stage in turn fills the arrays that it names, from the arrays that its symbols name.

    A row is read whole before any of it is written. With `in_steps`, the arrays are (steps, rows,
    …), `run` takes the step, and neighbouring rows share SIMD instructions. So the rows must then
    lie side by side in memory, or all be one.
    """

    def __init__(
        self, arrays: Mapping[str, np.ndarray], *stages: Stage, in_steps: bool = False
    ) -> None:
        self.arrays = dict(arrays)  # the code holds only their addresses
        code = Code({name: x if in_steps else x[None] for name, x in arrays.items()}, in_steps)
        for stage in stages:
            stage(code) if callable(stage) else code.fill(stage)
        code.ret_void()
        self._table = (ctypes.c_void_p * len(arrays))(*(x.ctypes.data for x in arrays.values()))
        self._engine, function = _machine_code(str(code.module))
        self.run = partial(function, self._table, *([] if in_steps else [0]))

    def __call__(self) -> None:
        self.run()


class Code(ir.IRBuilder):  # type: ignore[misc]
    """Writes a function of values of one `kind`: numbers, or vectors with a lane for each row."""

    def __init__(self, arrays: Mapping[str, np.ndarray], in_steps: bool) -> None:
        function = ir.Function(ir.Module(), _SIGNATURE, "loop")
        super().__init__(function.append_basic_block())
        kinds = {(x.shape[1], x.dtype.name) for x in arrays.values()} or {(0, "float64")}
        rows, number = kinds.pop()
        if kinds or number not in (_NUMBERS if in_steps else ["float64"]):
            raise TypeError("the arrays must be float64, with equally many rows")
        self.arrays, self.number, self.size = arrays, _NUMBERS[number], np.dtype(number).itemsize
        self.lanes = math.gcd(rows, _vector_bytes() // self.size) if in_steps else 1
        self.kind = ir.VectorType(self.number, self.lanes) if in_steps else self.number
        self.vectors, self.flags = rows // self.lanes, ["contract"] * in_steps
        (table, step), self.starts = function.args, {}
        for k, (name, array) in enumerate(arrays.items()):
            first = self.load(self.gep(table, [INDEX(k)], source_etype=ADDRESS), typ=ADDRESS)
            self.starts[name] = self.moved(first, step, array.strides[0])

    def counting(self, times: int, carried: list[Any]) -> Iterator[Any]:
        """The count of a loop whose body is written meanwhile, and may change the `carried`."""
        before, firsts = self.block, [INDEX(0), *carried]
        self.branch(again := self.append_basic_block())
        self.position_at_end(again)
        count, *carried[:] = held = [self.phi(x.type) for x in firsts]
        yield count
        count = self.add(count, INDEX(1))
        for each, first, later in zip(held, firsts, [count, *carried], strict=True):
            each.add_incoming(first, before)
            each.add_incoming(later, self.block)
        after = self.append_basic_block()
        self.cbranch(self.icmp_signed("<", count, INDEX(times)), again, after)
        self.position_at_end(after)

    def fill(self, results: Mapping[str, list[Any]]) -> None:
        if any(len(each) != self.arrays[name][0, 0].size for name, each in results.items()):
            raise TypeError("a result must fill one row")
        places = [(name, k) for name, each in results.items() for k in range(len(each))]
        for vector in self.counting(self.vectors, []):
            rows = {name: _Row(self, name, vector) for name in self.arrays}
            values = evaluate(chain(*results.values()), _backend(self), rows)
            for (name, k), value in zip(places, values, strict=True):
                self.store(self.value(value), rows[name].entry(k), align=self.size)

    def place(self, name: str, vector: Any, *index: Any) -> Any:
        """The address of an entry, in the first row of this vector of rows."""
        address, (_, row, *strides) = self.starts[name], self.arrays[name].strides
        for k, stride in zip((vector, *index), (row * self.lanes, *strides), strict=False):
            address = self.moved(address, k, stride)
        return address

    def read(self, name: str, address: Any) -> Any:
        if self.arrays[name].strides[1]:
            return self.load(address, typ=self.kind, align=self.size)
        return self.joined([self.load(address, typ=self.number)] * self.lanes)

    def value(self, x: Any) -> Any:
        return self.kind(x) if isinstance(x, float) else x

    def moved(self, address: Any, count: Any, stride: int = 1) -> Any:
        return self.gep(address, [self.mul(count, INDEX(stride))], source_etype=ir.IntType(8))

    def joined(self, numbers: list[Any]) -> Any:
        if self.kind == self.number:
            return numbers[0]
        vector = self.kind(ir.Undefined)
        for lane, x in enumerate(numbers):
            vector = self.insert_element(vector, x, INDEX(lane))
        return vector

    def called(self, name: str, *operands: Any, result: Any = None) -> Any:
        kind = ir.FunctionType(result or operands[0].type, [x.type for x in operands])
        function = self.module.globals.get(name) or ir.Function(self.module, kind, name)
        return self.call(function, operands)

    def from_libm(self, name: str, *operands: Any) -> Any:
        """In glibc's vector form, where the system has that, and else a lane at a time."""
        name, size = f"{name}f" if self.size == 4 else name, self.size
        if self.kind == self.number:
            return self.called(name, *operands)
        abi = f"_ZGV{_VECTOR_ABI.get(size * self.lanes)}N{self.lanes}{'v' * len(operands)}_{name}"
        if binding.address_of_symbol(abi):
            return self.called(abi, *operands)
        lanes = ([self.extract_element(x, INDEX(k)) for x in operands] for k in range(self.lanes))
        return self.joined([self.called(name, *each) for each in lanes])


class _Row:
    """The entries of an array's current row, numbered in C order."""

    def __init__(self, code: Code, name: str, vector: Any) -> None:
        self.code, self.name, self.start = code, name, code.place(name, vector)

    def __getitem__(self, index: int) -> Any:
        return self.code.read(self.name, self.entry(index))

    def entry(self, index: int) -> Any:
        """Its address. A window outgrows the cache, so the steps on either side are sent for."""
        code, array = self.code, self.code.arrays[self.name]
        offset = int(np.dot(np.unravel_index(index, array.shape[2:]), array.strides[2:]))
        for away in {array.strides[0], -array.strides[0]} - {0}:
            address = code.moved(self.start, INDEX(offset + away))
            code.called("llvm.prefetch.p0", address, *_TO_CACHE, result=ir.VoidType())
        return code.moved(self.start, INDEX(offset))


def _backend(code: Code) -> Backend:
    def truth(relation: str, x: Any, y: Any) -> Any:
        return code.uitofp(code.fcmp_ordered(relation, x, y), code.kind)

    def unless_nan(x: Any, result: Any) -> Any:
        return code.select(code.fcmp_unordered("uno", x, x), x, result)

    def extreme(relation: str, x: Any, y: Any) -> Any:
        return unless_nan(x, code.select(code.fcmp_ordered(relation, x, y), x, y))

    def on_values(operation: Callable[..., Any], *operands: Any) -> Any:
        return operation(*map(code.value, operands))

    zero = code.value(0.0)
    arithmetic = {
        "add": code.fadd,
        "subtract": code.fsub,
        "multiply": code.fmul,
        "divide": code.fdiv,
    }
    operations: dict[str, Callable[..., Any]] = {
        **{name: partial(code.from_libm, _IN_LIBM.get(name, name)) for name in NUMPY},
        **{name: partial(code.called, intrinsic) for name, intrinsic in _INTRINSICS.items()},
        **{name: partial(each, flags=code.flags) for name, each in arithmetic.items()},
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
