"""Our envs against the bare `mujoco.batch` under them."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numpy as np

import quad_mj

ROUNDS, ROUND_S = 4, 0.4


def per_second(call: Callable[[], Any], seconds: float = ROUND_S) -> float:
    calls, start = 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < seconds:
        call()
        calls += 1
    return calls / elapsed


def physics_steps(task: str, action: str, count: int, threads: int) -> tuple[float, float]:
    """A second: through the env, resets included, and on its own batch alone, in turns."""
    env: Any
    env, twin = (
        gymnasium.make_vec(f"quad_mj:Quad{task.title()}-v0", count, action=action, threads=threads)
        for _ in range(2)
    )
    env.reset(seed=0), twin.reset(seed=0)
    actions = np.zeros(env.action_space.shape, np.float32)
    env.step(actions)
    sim = twin.fleet.sim  # type: ignore[attr-defined]
    bare = partial(sim.batch.step, nstep=sim.substeps)
    rates = [(per_second(lambda: env.step(actions)), per_second(bare)) for _ in range(ROUNDS)]
    ours, ceiling = count * sim.substeps * np.mean(rates, axis=0)
    return ours * env.architecture.hold, ceiling


def single_env_steps() -> float:
    env = gymnasium.make("quad_mj:QuadRate-v0")
    env.reset(seed=0)
    action = np.zeros(4, np.float32)
    env.step(action)
    return per_second(lambda: env.step(action)[3] and env.reset(), 1)


def controller_calls(name: str) -> float:
    controller = quad_mj.load_controller(name)
    sensors = {"gyro": np.zeros((1, 3)), "setpoint": np.ones((1, 3))}
    controller(**sensors)
    return per_second(lambda: controller(**sensors), 1)
