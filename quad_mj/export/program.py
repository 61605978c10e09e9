"""A controller as arithmetic: inputs to an observation, the network, and its action to outputs."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from quad_mj.control import guidance
from quad_mj.control.controller import Controller
from quad_mj.control.law import GainLaw, Law, clamp
from quad_mj.control.policy import Policy
from quad_mj.errors import QuadError
from quad_mj.export.layouts import LAYOUTS, OUR_AXES, corner
from quad_mj.export.trace import Tracer, in_order, uncompiled


@dataclass(frozen=True)
class Program:
    """Every name and note in it is ours, never text from a run, so none can become code."""

    inputs: dict[str, int]  # sizes by name, besides the memory
    observation: list[Any]
    policy: Policy
    actions: int
    output_name: str
    output: list[Any]
    memory: list[Any]  # its next values; empty where the caller keeps the state
    rate_hz: float
    notes: list[str]


def trace(controller: Controller, layout: str | None = None) -> Program:
    assert controller.policy is not None
    law = copy.copy(controller.law)
    law.reset(1)
    is_whole = law.task == "rate" and not isinstance(law, GainLaw)
    if layout and not is_whole:
        raise QuadError("--layout applies to rate controllers that drive the motors")
    with uncompiled("quad_mj.control"):
        return (
            _whole(law, controller.policy, layout) if is_whole else _network(law, controller.policy)
        )


def _whole(law: Law, policy: Policy, layout: str | None) -> Program:
    tracer, frame, size = Tracer(), law.airframe, len(law.memory_names)
    signs = LAYOUTS[layout].signs if layout else (1, 1, 1)
    order = LAYOUTS[layout].rotor_order(frame, layout) if layout else [0, 1, 2, 3]
    inputs = {"gyro": 3, "setpoint": 3} | ({"collective": 1} if law.follows_collective else {})
    sensors = {name: tracer.array(name, 3) * signs for name in ("gyro", "setpoint")}
    sensors["collective"] = tracer.array("collective", 1)[0]

    memory = tracer.array("memory", size + (5 if law.hold > 1 else 0))
    law.memory = memory[:, :size]
    observation, action = law.observe(sensors), tracer.array("action", 4)
    if law.hold > 1:  # the memory ends with the ticks left until the next decision, and the last
        due = 1 - np.minimum(memory[0, size], 1)
        memory[0, size] = memory[0, size] + due * law.hold - 1
        for rotor, held in enumerate(memory[0, size + 1 :]):
            action[0, rotor] = memory[0, size + 1 + rotor] = (
                due * action[0, rotor] + (1 - due) * held
            )
    law.decide(action)
    throttle = law.throttle(sensors)[0]

    notes = [
        f"Call it at {1 / law.dt:.0f} Hz. Its memory must be all zero before the first call.",
        f"Body axes: {LAYOUTS[layout].axes if layout else OUR_AXES}; rates by the right-hand rule.",
        "gyro, setpoint: roll, pitch and yaw rate in rad/s (not deg/s).",
        "collective: 0 to 1, the throttle that four equal rotors would need for the wanted thrust."
        if law.follows_collective
        else f"It takes no pilot's throttle: it holds hover, {frame.hover_throttle:.3f}.",
        *_throttle_notes(law, order),
    ]
    output = [clamp(throttle[rotor], 0, 1) for rotor in order]
    return Program(
        inputs,
        list(observation[0]),
        policy,
        4,
        "throttle",
        output,
        list(memory[0]),
        1 / law.dt,
        notes,
    )


def _network(law: Any, policy: Policy) -> Program:
    """The network with its scaling and output mapping. The loop around it is the caller's."""
    tracer = Tracer()
    law.memory = tracer.array("memory", len(law.memory_names))
    sensors = {name: tracer.array(name, 3) for name in ("gyro", "setpoint")}
    errors = tracer.array("errors", len(guidance.ERRORS))
    law.errors = lambda *_: errors
    entries = (
        value for value in in_order(law.observe(sensors)[0], set()) if value.operation == "entry"
    )
    used = sorted(value.operands[1] for value in entries if value.operands[0] == "memory")
    law.memory[:, used] = tracer.array("state", len(used))
    observation = list(law.observe(sensors)[0])
    law.decide(tracer.array("action", law.actions))

    rate_hz, is_rate = 1 / (law.dt * law.hold), law.task == "rate"
    loop = "rate PID" if is_rate else "cascade" if isinstance(law, GainLaw) else "position loop"
    notes = [
        "This is the network with its scaling and output mapping, not the whole controller.",
        f"Call it at {rate_hz:.4g} Hz and hold its output. Body axes: {OUR_AXES}.",
        f"The caller must run the {loop} of docs/agents.md at {1 / law.dt:.0f} Hz, and supply:",
        *(
            ["gyro, setpoint: roll, pitch and yaw rate in rad/s"]
            if is_rate
            else ["(errors are reference minus craft)", *_listed("errors", guidance.ERRORS)]
        ),
        *_listed("state", (law.memory_names[column] for column in used)),
    ]
    inputs = {"gyro": 3, "setpoint": 3} if is_rate else {"errors": len(guidance.ERRORS)}
    inputs |= {"state": len(used)} if used else {}
    if isinstance(law, GainLaw):
        name, output = "gains", list(law.command[0])
        units = zip(law.gain_names, law.gain_units, strict=True)
        notes += ["It gives:", *_listed(name, (f"{gain} in {unit}" for gain, unit in units))]
    else:
        name, output = "throttle", [clamp(value, 0, 1) for value in law.throttle(sensors)[0]]
        gains = ", ".join(f"{float(gain):.6g}" for gain in np.ravel(law.guidance_gains))
        notes += [f"The position loop's Kp, Ki, Kd for x, y, z: {gains}"]
        notes += _throttle_notes(law, range(4))
    return Program(inputs, observation, policy, law.actions, name, output, [], rate_hz, notes)


def _listed(array: str, meanings: Iterable[str]) -> list[str]:
    return [f"  {array}[{index}]: {meaning}" for index, meaning in enumerate(meanings)]


def _throttle_notes(law: Law, order: Iterable[int]) -> list[str]:
    frame = law.airframe
    return [
        "throttle: 0 to 1, a fraction of the maximum rotor speed. Spins are seen from above.",
        *_listed("throttle", (f"{corner(frame, rotor)}, {frame.spin[rotor]}" for rotor in order)),
    ]
