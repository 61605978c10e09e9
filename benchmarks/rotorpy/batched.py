"""Many fleets in one of RotorPy's batched simulators, which costs little more for each craft."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from rotorpy.vehicles.multirotor import BatchedMultirotor, BatchedMultirotorParams

from benchmarks.rotorpy.fleet import RotorPyFleet
from quad_mj.common.errors import QuadError
from quad_mj.control.jit import quick

STEP_S = 0.01
SUBSTEPS = 4  # of Runge-Kutta: with fewer, the hummingbird's 5 ms rotors are off


def distances(flights: Sequence[tuple[RotorPyFleet, Any]]) -> list[np.ndarray]:
    """Fly each fleet with its own controller. Each result is (ticks, crafts), in m."""
    fleets = [fleet for fleet, _ in flights]
    for fleet, controller in flights:
        if controller.dt != STEP_S:
            raise QuadError(f"this comparison flies controllers of {1 / STEP_S:.0f} Hz only")
        controller.reset(fleet.count)
    controls = [quick(controller) for _, controller in flights]
    parameters = [fleet.parameters for fleet in fleets for _ in range(fleet.count)]
    count, cpu = len(parameters), torch.device("cpu")
    crafts = BatchedMultirotorParams(parameters, count, cpu)
    vehicles = BatchedMultirotor(crafts, count, _joined(fleets), cpu, integrator="rk4")
    rows = np.split(np.arange(count), np.cumsum([fleet.count for fleet in fleets])[:-1])

    ends, commands = [int(fleet.end.max()) for fleet in fleets], np.zeros((count, 4))
    found = [np.empty((end, fleet.count)) for end, fleet in zip(ends, fleets, strict=True)]
    for tick in range(max(ends)):
        flying = [k for k, end in enumerate(ends) if tick < end]
        for k in flying:
            found[k][tick] = fleets[k].distance
            commands[rows[k]] = fleets[k].commands(controls[k](**fleets[k].inputs()).clip(0, 1))
        state, ids = _joined(fleets), torch.from_numpy(np.concatenate([rows[k] for k in flying]))
        for _ in range(SUBSTEPS):
            sent = {"cmd_motor_speeds": torch.from_numpy(commands)}
            state = vehicles.step(state, sent, STEP_S / SUBSTEPS, ids)
        for k in flying:
            fleets[k].move_to({name: values.numpy()[rows[k]] for name, values in state.items()})
    return found


def _joined(fleets: Sequence[RotorPyFleet]) -> dict[str, torch.Tensor]:
    states = [fleet.rotorpy_state() for fleet in fleets]
    return {name: torch.from_numpy(np.vstack([x[name] for x in states])) for name in states[0]}
