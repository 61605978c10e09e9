"""Backpropagation through time as one `jax.lax.scan`, through a small model or through crazyflow.

It imports nothing of ours, so that any Python with JAX and optax can run it. It prints control
steps for each second of CPU time. Its crafts never restart, and its paths cost nothing to draw.
"""

import sys
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

CRAFTS, WINDOW, DT, SUBSTEPS, GRAVITY = 48, 100, 0.01, 2, 9.81
LAYER, UNITS, FEATURES, TIMED_S = 48, 32, 31, 2.0
PREVIEW = np.array([0, 8, 16, 26, 40, 60])  # in steps
UP = np.array([0, 0, 1], np.float32)
TORQUES = np.array([[-1, -1, -1], [-1, 1, 1], [1, 1, -1], [1, -1, 1]], np.float32)
TORQUES *= [90, 90, 12]  # rad/s²

Model = tuple[Any, Callable[..., Any], Callable[..., Any]]  # a start, a step, and the motion


def rotated(quat: Any, vector: Any) -> Any:
    w, axis = quat[..., :1], quat[..., 1:]
    return vector + 2 * jnp.cross(axis, jnp.cross(axis, vector) + w * vector)


def to_body(quat: Any, vector: Any) -> Any:
    return rotated(quat * np.array([-1, 1, 1, 1], np.float32), vector)


def small_model() -> Model:
    """A rigid body with lagging rotors and linear drag. Each craft has its own lag and thrust."""
    rng = np.random.default_rng(0)
    lag, most = rng.uniform(0.02, 0.08, (CRAFTS, 1)), rng.uniform(2, 6, (CRAFTS, 1))

    def step(state: Any, throttle: Any) -> Any:
        (pos, vel, quat, rate, speed), dt = state, DT / SUBSTEPS
        for _ in range(SUBSTEPS):
            speed += (throttle - speed) * -np.expm1(-dt / lag)
            force = GRAVITY * most * (speed**2).mean(1, keepdims=True) * UP - to_body(quat, vel) / 3
            rate += dt * (speed**2 @ TORQUES - jnp.cross(rate, rate * (1 + 0.8 * UP)))
            vel += dt * (rotated(quat, force) - GRAVITY * UP)
            pos += dt * vel
            w, axis = quat[:, :1], quat[:, 1:]
            turn = -(axis * rate).sum(1, keepdims=True), w * rate + jnp.cross(axis, rate)
            quat += dt / 2 * jnp.hstack(turn)
            quat /= jnp.linalg.norm(quat, axis=1, keepdims=True)
        return pos, vel, quat, rate, speed

    rest, level = jnp.zeros((CRAFTS, 3)), jnp.zeros((CRAFTS, 4)).at[:, 0].set(1)
    return (rest, rest, level, rest, jnp.full((CRAFTS, 4), 0.5)), step, lambda state: state[:4]


def crazyflow_model() -> Model:
    """Its first-principles dynamics, with rotor speeds as the command."""
    from crazyflow.sim import Sim, functional

    sim = Sim(CRAFTS, control="rotor_vel", dynamics="first_principles", freq=round(SUBSTEPS / DT))
    advance, states = sim.build_step_fn(), sim.data.states
    aloft = states.replace(pos=states.pos + 10 * UP, rotor_vel=states.rotor_vel + 15_000)

    def step(states: Any, throttle: Any) -> Any:
        data = sim.data.replace(states=states)
        command = 10_000 + 10_000 * throttle[:, None]  # rpm
        return advance(functional.rotor_vel_control(data, command), SUBSTEPS).states

    def motion(x: Any) -> Any:
        return x.pos[:, 0] - 10 * UP, x.vel[:, 0], jnp.roll(x.quat[:, 0], 1, 1), x.ang_vel[:, 0]

    return aloft, step, motion


def policy(weights: Any, features: Any, memory: Any) -> Any:
    """A layer, a gated recurrent unit, and the throttles from both."""
    first, from_layer, from_memory, last = weights
    layer = jnp.tanh(features @ first)
    new, old = jnp.split(layer @ from_layer, 3, 1), jnp.split(memory @ from_memory, 3, 1)
    reset, keep = jax.nn.sigmoid(new[0] + old[0]), jax.nn.sigmoid(new[1] + old[1])
    memory = keep * memory + (1 - keep) * jnp.tanh(new[2] + reset * old[2])
    return jax.nn.sigmoid(jnp.hstack([layer, memory]) @ last / 100), memory


def pace(start: Any, step: Callable[..., Any], motion: Callable[..., Any]) -> float:
    rng, optimizer = np.random.default_rng(0), optax.adam(1e-3)
    times = DT * (np.arange(WINDOW)[:, None, None, None] + PREVIEW[:, None])
    paths = jnp.sin(times * rng.uniform(-1, 1, (CRAFTS, 1, 3)))

    def cost(weights: Any, noises: Any) -> Any:
        def tick(carried: Any, given: Any) -> Any:
            (state, memory, sent), (path, noise) = carried, given
            pos, vel, quat, rate = motion(state)
            vectors = jnp.hstack([path - pos[:, None], vel[:, None], UP + 0 * vel[:, None]])
            sensed = to_body(quat[:, None], vectors).reshape(CRAFTS, -1), rate + noise / 100, sent
            throttle, memory = policy(weights, jnp.arcsinh(jnp.hstack(sensed)), memory)
            miss = jnp.log1p(((pos - path[:, 0]) ** 2).sum(1) / 0.05**2)
            effort = (rate**2).sum(1) / 100 + ((throttle - sent) ** 2).sum(1)
            return (step(state, throttle), memory, throttle), miss + effort

        carried = start, jnp.zeros((CRAFTS, UNITS)), jnp.zeros((CRAFTS, 4))
        return jax.lax.scan(tick, carried, (paths, noises))[1].mean()

    @jax.jit
    def update(weights: Any, moments: Any, seed: int) -> Any:
        noises = jax.random.normal(jax.random.key(seed), (WINDOW, CRAFTS, 3))
        change, moments = optimizer.update(jax.grad(cost)(weights, noises), moments)
        return optax.apply_updates(weights, change), moments

    shapes = (FEATURES, LAYER), (LAYER, 3 * UNITS), (UNITS, 3 * UNITS), (LAYER + UNITS, 4)
    first = [jnp.float32(rng.normal(0, shape[0] ** -0.5, shape)) for shape in shapes]
    learned = jax.block_until_ready(update(*update(first, optimizer.init(first), 0), 0))
    started, updates = time.process_time(), 0
    while (seconds := time.process_time() - started) < TIMED_S:
        learned = jax.block_until_ready(update(*learned, updates := updates + 1))
    if not 0 < abs(learned[0][0] - first[0]).max() < np.inf:
        raise RuntimeError("no finite gradient reached the first layer")
    return updates * CRAFTS * WINDOW / seconds


if __name__ == "__main__":
    print(pace(*{"scan": small_model, "crazyflow": crazyflow_model}[sys.argv[1]]()))
