"""One tick of a controller as expressions: inputs and memory to throttles and the next memory.

The C template and the ONNX graph put a guard round it. Their memory is the program's own, then the
last throttles, then the number of bad samples in a row. A sample is bad if an input passes its
limit, or if a result is not finite. The throttles are then held and the program's memory stays as
it was. After `patience` such ticks the whole memory is zeroed, which stops the motors: flying blind
any longer could only do harm.
"""

import copy
import re
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from quad_mj.common import QuadError
from quad_mj.common.templates import render
from quad_mj.control import INPUTS, Part, State, all_parts, input_shapes, named_state
from quad_mj.control.checked import UserController
from quad_mj.control.jit import is_ours, traced_step
from quad_mj.control.policies.learned import Clocked, LearnedController
from quad_mj.export.layouts import Frame
from quad_mj.expressions import NUMPY, Expression, evaluate, in_order, substituted
from quad_mj.sim.arrays import clamp
from quad_mj.tracing.array import Traced, entries, symbols
from quad_mj.tracing.checked import KeepsState, Watch, not_repeatable
from quad_mj.tracing.network import Network

CHECKED_CRAFTS, SMALLEST_INPUT = 32, 1e-3
CHECKED_TICKS, OUR_CHECKED_TICKS = 3000, 100  # our own parts have tests besides
TAKEN = ("memory", "next", "next_memory", "work", "throttle", "observation", "action", "network")
PATIENCE_S = 0.1
RESULT_LIMIT = 1e30
DEFAULT_LIMIT = 1e5  # positions, yaw and jerk
# Each is far beyond flight. The widest gyros read 70 rad/s, and accelerometers 200 g.
_LIMITS = {
    **dict.fromkeys(("gyro", "setpoint"), 100.0),
    **dict.fromkeys(("accel", "ref_acc"), 2000.0),
    **dict.fromkeys(("vel", "ref_vel"), 1000.0),
    **dict.fromkeys(("quat", "rotor_speed"), 2.0),
    "collective": 10.0,
}


@dataclass(frozen=True)
class Program:
    """Its symbols are the inputs and `memory`. A network is one expression, `network`, whose
    operands are the `Network` and its observation, and each `action` picks one of its results."""

    inputs: dict[str, tuple[int, ...]]  # one craft's shapes, in the order of the C arguments
    memory: list[str]  # the name of each entry
    throttle: list[Any]
    next_memory: list[Any]
    dt: float
    airborne: dict[int, float]  # the entries that are not zero at a fresh start in the air

    @property
    def results(self) -> list[Any]:
        return self.next_memory + self.throttle

    @property
    def limits(self) -> dict[str, float]:
        """The largest size of each input's entries."""
        return {name: _LIMITS.get(name, DEFAULT_LIMIT) for name in self.inputs}

    @property
    def patience(self) -> int:
        """In ticks."""
        return max(1, round(PATIENCE_S / self.dt))

    @property
    def memory_size(self) -> int:
        return len(self.memory) + 4 + 1


def trace(controller: Any, frame: Frame) -> Program:
    """Raises a QuadError that names a controller which cannot be exported."""
    if isinstance(controller, UserController):
        controller = controller.inner
    try:
        program = _traced(_fresh(controller, 1), frame)
        _check(program, _fresh(controller, CHECKED_CRAFTS), frame)
    except Exception as error:  # the controller may be a user's, and do anything
        kind = type(getattr(controller, "architecture", controller))
        cause = " ".join(str(error).split())
        cause += ", outside the `state` of a Part" if isinstance(error, KeepsState) else ""
        raise QuadError(f"{kind.__name__} cannot be exported: {cause}") from error
    return program


def notes(controller: Any, program: Program, frame: Frame, lateness_s: float) -> list[str]:
    """What a caller must know. None of it is text from a run, so none of it can become code."""
    facts = {"controller": controller, "program": program, "frame": frame, "inputs": INPUTS}
    facts |= {"gains": fixed_gains(controller), "lateness_s": lateness_s}
    return render("export_notes.txt", **facts).splitlines()


def fixed_gains(controller: Any) -> dict[str, dict[str, Any]]:
    """Each one's value and unit, by name, to type into a PID of one's own."""
    if not hasattr(controller, "gain_names"):
        return {}
    rows = list(zip(controller.gain_names, controller.gains, controller.gain_units, strict=True))
    if hasattr(controller, "derivative_filter_s"):
        rows.append(("derivative_filter", controller.derivative_filter_s, "s"))
    return {name: {"value": float(value), "unit": unit} for name, value, unit in rows}


def _fresh(controller: Any, count: int) -> Any:
    controller = copy.deepcopy(controller)
    if isinstance(controller, LearnedController):
        controller = controller.clocked()
        controller.preview_s = controller.architecture.preview_s
    controller.reset(count)
    return controller


def _throttle(controller: Any, inputs: dict[str, Any], frame: Frame) -> Any:
    inputs = {name: x.copy() for name, x in inputs.items()}
    inputs |= {name: clamp(inputs[name], 0.0, 1.0) for name in {"collective"} & inputs.keys()}
    return clamp(controller(**frame.to_ours(inputs)), 0.0, 1.0)[:, frame.rotors]


def _fields(controller: Any) -> list[tuple[str, Any, str]]:
    return list(named_state(controller)) if isinstance(controller, Part) else []


def _state(controller: Any) -> dict[str, np.ndarray]:
    """Each entry of the state, by name, for all crafts."""
    arrays = {name: getattr(owner, field) for name, owner, field in _fields(controller)}
    flat = {name: x.reshape(len(x), -1).T.copy() for name, x in arrays.items()}
    return {f"{name}[{k}]": entry for name, x in flat.items() for k, entry in enumerate(x)}


def _traced(controller: Any, frame: Frame) -> Program:
    shapes = input_shapes(controller.inputs, controller)
    if odd := [name for name in shapes if not re.fullmatch("[a-z][a-z_]+", name) or name in TAKEN]:
        raise ValueError(f"its input {odd[0]!r} needs another name, of a to z and _")
    inputs = {name: symbols(name, (1, *shape)) for name, shape in shapes.items()}
    if isinstance(controller, Part):
        controller.start_airborne()
        _trace_networks(controller)
    start = _state(controller)
    kept = [(vars(owner), field) for _, owner, field in _fields(controller)]
    throttle, arrays = traced_step(partial(_throttle, controller, inputs, frame), controller, kept)

    before = [*chain(*(entries(symbols(f"kept {k}", (len(x),))) for k, x in enumerate(arrays)))]
    names = dict(zip(before, start, strict=True))
    after = dict(zip(before, chain(*arrays), strict=True))
    carried = _carried(entries(throttle), after)
    slots = dict(zip(carried, entries(symbols("memory", (len(carried),))), strict=True))
    results = substituted([*(after[x] for x in carried), *entries(throttle)], slots)
    memory = [names[x] for x in carried]
    airborne = {k: start[name].item() for k, name in enumerate(memory) if start[name].any()}
    return Program(shapes, memory, results[-4:], results[:-4], controller.dt, airborne)


def _trace_networks(controller: Part) -> None:
    """From now on, each of its networks gives expressions."""
    for part in all_parts(controller):
        if isinstance(part, Clocked):
            if not isinstance(part.policy, Network):
                raise TypeError("its policy is not a Network")
            part.policy = partial(_actions, part.policy)


def _actions(network: Network, observation: Any) -> Any:
    count = observation.size // network.width * network.outputs
    call = Expression("network", network, *entries(observation))
    return Traced([[Expression("action", call, index) for index in range(count)]])


def _carried(throttle: list[Any], after: dict[Any, Any]) -> list[Any]:
    """The entries of the state that some later tick's throttles depend on."""
    needed = set[Any]()
    while needed != (found := after.keys() & in_order([*throttle, *map(after.get, needed)])):
        needed = found
    return [x for x in after if x in needed]


@np.errstate(all="ignore")
def _check(program: Program, controller: Any, frame: Frame) -> None:
    """Fly the Python on random inputs, from tiny to the largest allowed. From each state that it
    passes through, the program must give the same throttles and the same next state."""
    is_tested = isinstance(controller, Part) and all(map(is_ours, all_parts(controller)))
    ticks = OUR_CHECKED_TICKS if is_tested else CHECKED_TICKS
    watch = Watch(controller, skip=(State,))
    inputs, states, throttles = _random_inputs(program, ticks), [_state(controller)], []
    if started := [name for name in program.memory if states[0][name].any()]:
        raise ValueError(f"a reset must leave its state at zero, and `{started[0]}` is not")
    for tick in range(ticks):
        throttles.append(_throttle(controller, {k: x[tick] for k, x in inputs.items()}, frame).T)
        states.append(_state(controller))
    memory = np.array([[x[name] for x in states] for name in program.memory])
    memory = memory.reshape(-1, ticks + 1, CHECKED_CRAFTS)
    given = {k: x.reshape(ticks, CHECKED_CRAFTS, -1).transpose(2, 0, 1) for k, x in inputs.items()}
    given["memory"] = memory
    expected = np.concatenate([memory[:, 1:], np.stack(throttles, axis=1)])

    backend = NUMPY | {"network": _run_network, "action": lambda actions, i: actions[..., i]}
    for start in range(0, ticks, OUR_CHECKED_TICKS):  # in pieces, to spare memory
        now = slice(start, start + OUR_CHECKED_TICKS)
        results = evaluate(program.results, backend, {k: x[:, now] for k, x in given.items()})
        is_good = (abs(expected[:, now]) < RESULT_LIMIT).all(axis=0)
        pairs = zip(results, expected[:, now], strict=True)
        if not all(np.isclose(*pair, rtol=1e-4, atol=1e-4)[is_good].all() for pair in pairs):
            if (name := watch.change()) is not None:
                raise not_repeatable(name)
            raise ValueError("its throttles do not follow from its inputs and its `state` alone")


def _random_inputs(program: Program, ticks: int) -> dict[str, np.ndarray]:
    """(ticks, crafts, …): noise about an offset, which winds integrators up."""
    rng, inputs = np.random.default_rng(0), {}
    for name, limit in program.limits.items():
        shape = (*program.inputs[name][::-1], CHECKED_CRAFTS)
        offset, noise = rng.uniform(-1, 1, (*shape, 1)), rng.uniform(-1, 1, (*shape, ticks))
        sizes = np.geomspace(SMALLEST_INPUT, 2 * limit, CHECKED_CRAFTS)[:, None]
        inputs[name] = clamp((offset + noise) * sizes, -limit, limit).T
    return inputs


def _run_network(network: Network, *observation: Any) -> np.ndarray:
    """A tick at a time, as it flew, so that float32 rounds in the same way."""
    ticks = np.stack(np.broadcast_arrays(*observation), axis=-1)
    return np.array([network(each) for each in ticks], float)
