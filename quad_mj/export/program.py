"""One tick of a controller as expressions: inputs and memory to throttles and the next memory."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from quad_mj.control.inputs import shape_of
from quad_mj.control.network import Network
from quad_mj.control.user import UserController
from quad_mj.errors import QuadError
from quad_mj.export.layouts import Frame
from quad_mj.export.tick import Tick
from quad_mj.expressions import NUMPY, evaluate, in_order
from quad_mj.sim.arrays import clamp
from quad_mj.tracing import symbols

CHECKED_TICKS, CHECKED_CRAFTS = 8, 16
FRACTIONS = ("collective", "rotor_speed")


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


def trace(controller: Any, frame: Frame) -> Program:
    """Raises a QuadError that names a controller which cannot be exported."""
    if isinstance(controller, UserController):
        controller = controller.inner
    try:
        program = _traced(copy.deepcopy(controller), frame)
        _check(program, copy.deepcopy(controller), frame)
    except Exception as error:  # the controller may be a user's, and do anything
        kind = type(getattr(controller, "architecture", controller))
        cause = " ".join(str(error).split())
        raise QuadError(f"{kind.__name__} cannot be exported: {cause}") from error
    return program


def _traced(controller: Any, frame: Frame) -> Program:
    """Once to find the state that is carried over, and again with only that in the memory."""
    controller.reset(1)
    preview_s = getattr(controller, "preview_s", ())
    shapes = {name: shape_of(name, preview_s) for name in controller.inputs}
    inputs = {name: symbols(name, (1, *shape)) for name, shape in shapes.items()}
    inputs |= {name: clamp(inputs[name], 0.0, 1.0) for name in {"collective"} & inputs.keys()}
    tick = Tick(controller, frame.to_ours(inputs))
    everything = tick(tick.names)
    if tick(tick.names) != everything:
        raise ValueError("it keeps something that changes outside the `state` of a Part")
    names = _carried(*everything)
    throttle, after = tick(names)
    next_memory = [after[name] for name in names]
    airborne = {index: tick.airborne[name] for index, name in enumerate(names)}
    airborne = {index: value for index, value in airborne.items() if value}
    throttle = [throttle[rotor] for rotor in frame.rotors]
    return Program(shapes, names, throttle, next_memory, controller.dt, airborne)


def _carried(throttle: list[Any], after: dict[str, Any]) -> list[str]:
    """The entries of the state that some later tick's throttles depend on."""
    names, needed = list(after), set[int]()
    while True:
        reached = in_order([*throttle, *(after[names[index]] for index in needed)])
        found = {x.operands[1] for x in reached if x.operands[0] == "memory"}
        if found == needed:
            return [names[index] for index in sorted(needed)]
        needed = found


def _check(program: Program, controller: Any, frame: Frame) -> None:
    """Fly both on random inputs, from small to large."""
    rng, sizes = np.random.default_rng(0), np.geomspace(1e-3, 1, CHECKED_CRAFTS)
    backend = NUMPY | {"network": _run_network, "action": lambda actions, i: actions[:, i]}
    memory: Any = np.zeros((len(program.memory), CHECKED_CRAFTS))
    controller.reset(CHECKED_CRAFTS)
    for _ in range(CHECKED_TICKS):
        inputs = {
            name: (rng.uniform(-1, 1, (*shape[::-1], CHECKED_CRAFTS)) * sizes).T
            for name, shape in program.inputs.items()
        }
        inputs |= {name: np.abs(inputs[name]) for name in FRACTIONS if name in inputs}
        flat = {name: x.reshape(CHECKED_CRAFTS, -1).T for name, x in inputs.items()}
        results = evaluate(program.results, backend, flat | {"memory": memory})
        memory, throttle = np.split(np.broadcast_arrays(sizes, *results)[1:], [-4])
        expected = clamp(controller(**frame.to_ours(inputs)), 0.0, 1.0)[:, frame.rotors]
        if not np.allclose(throttle.T, expected, rtol=0, atol=1e-4):
            raise ValueError("its throttles do not follow from its inputs and its `state` alone")


def _run_network(network: Network, *observation: Any) -> np.ndarray:
    return network(np.stack(np.broadcast_arrays(*observation), axis=-1)).astype(float)
