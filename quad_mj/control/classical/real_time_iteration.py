"""One Gauss-Newton step on a least-squares optimal control problem whose inputs are bounded.

Diehl, Bock and Schlöder, "A real-time iteration scheme for nonlinear optimization in optimal
feedback control", SIAM J. Control Optim. 2005. CasADi differentiates the model. The states are then
condensed away, which leaves a small dense QP for DAQP, an active-set solver that CasADi ships.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import casadi
import numpy as np

from quad_mj.expressions import evaluate
from quad_mj.tracing import array as tracing
from quad_mj.tracing.casadi_backend import CASADI, InPlace

Named = Mapping[str, np.ndarray]
Bounds = tuple[float, float]
Slope = Callable[[np.ndarray, Any], np.ndarray]  # of a state, so long after a stage's start
Integrator = Callable[[Slope, np.ndarray, np.ndarray], np.ndarray]

BATCH = 16  # problems at a time, so that their matrices stay in the processor's cache


class Outcome(NamedTuple):
    """Of a stage. Its cost is Σ |weight × residual|², and no weight is differentiated."""

    next_state: np.ndarray
    costs: Sequence[tuple[Any, np.ndarray]]  # weights and residuals


Stage = Callable[[np.ndarray, np.ndarray, SimpleNamespace, Integrator], Outcome]


def runge_kutta(slope: Slope, x: np.ndarray, h: np.ndarray) -> np.ndarray:
    k1 = slope(x, 0.0)
    k2 = slope(x + h / 2 * k1, h / 2)
    k3 = slope(x + h / 2 * k2, h / 2)
    return x + h / 6 * (k1 + 2 * (k2 + k3) + slope(x + h * k3, h))


def midpoint(slope: Slope, x: np.ndarray, h: np.ndarray) -> np.ndarray:
    return x + h * slope(x + h / 2 * slope(x, 0.0), h / 2)


class RealTimeIteration:
    """`stage(state, input, parameters, integrator)` is plain NumPy, and is traced.

    Predictions use `runge_kutta`. Derivatives use `midpoint`, which takes a third of the time.
    """

    def __init__(self, stage: Stage, trust: np.ndarray) -> None:
        """A step is shortened until it moves no predicted state further than its `trust`."""
        self.stage, self.trust, self._built = stage, trust, cache(self._build)

    def improved(
        self, state: np.ndarray, plan: np.ndarray, parameters: Named, bounds: Bounds, damping: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Better (n, stages, inputs) plans, and the states in which their stages end.

        `state` is the first, or for multiple shooting a guess at each stage's. Each parameter
        broadcasts to (n, stages, its size). A change of plan also costs |`damping` × change|².
        """
        sizes = tuple((name, values.shape[-1]) for name, values in parameters.items())
        spread = (np.broadcast_to(x, (*plan.shape[:2], x.shape[-1])) for x in parameters.values())
        given = state, plan, np.concatenate(list(spread), -1), np.broadcast_to(damping, plan.shape)
        batches = ([x[i : i + BATCH] for x in given] for i in range(0, len(plan), BATCH))
        steps = [self._step(sizes, bounds, *batch) for batch in batches]
        change, ends = map(np.concatenate, zip(*steps, strict=True))
        return np.clip(plan + np.where(np.isfinite(change), change, 0.0), *bounds), ends

    @np.errstate(over="ignore", invalid="ignore")  # a step that diverges is not taken
    def _step(self, sizes: Any, bounds: Bounds, *batch: np.ndarray) -> Any:
        state, plan, parameters, damping = batch
        (count, stages, _), states, is_multiple = plan.shape, state.shape[-1], state.ndim == 3
        rollout, qp = self._built(states, plan.shape, sizes, is_multiple)
        found = rollout(state=state, input=plan, parameters=parameters)
        ends = found["next_state"].reshape(count, stages, states)
        local = found["jacobian"].reshape(count, stages, -1, states + plan.shape[2])
        chained = condensed(local, ends[:, :-1] - (state[:, 1:] if is_multiple else ends[:, :-1]))
        moves, jacobian = chained[:, :, :states], chained[:, :, states:, 1:]
        jacobian = jacobian.reshape(count, -1, plan[0].size)
        residuals = found["residuals"].reshape(count, stages, -1) + chained[:, :, states:, 0]
        hessian = jacobian.mT @ jacobian
        np.einsum("nii->ni", hessian)[:] += damping.reshape(count, -1) ** 2
        gradient = residuals.reshape(count, 1, -1) @ jacobian
        change = qp(h=hessian, g=gradient, lbx=bounds[0] - plan, ubx=bounds[1] - plan)["x"]
        moved = moves[..., 0] + (moves[..., 1:] @ change.reshape(count, 1, -1, 1))[..., 0]
        excess = np.abs(moved / self.trust).max(axis=(1, 2), initial=1, keepdims=True)
        return change.reshape(plan.shape) / excess, ends + moved / excess

    def _build(self, states: int, shape: Any, sizes: Any, is_multiple: bool) -> list[InPlace]:
        count, stages, inputs = shape
        stage = _differentiated(self.stage, states, inputs, dict(sizes))
        rollout = stage.map(stages) if is_multiple else stage.mapaccum(stages)
        dense = casadi.Sparsity.dense(stages * inputs, stages * inputs)
        qp = casadi.conic("qp", "daqp", {"h": dense}, {"error_on_fail": False})
        return [InPlace(function.map(count)) for function in (rollout, qp)]


def condensed(local: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    """The derivatives of each stage's next state and residuals by the whole plan, from those by
    its own state and input: (n, stages, states + residuals, states + inputs).

    A first column has the effect of the `gaps` from each stage's start to the last one's end.
    """
    (_, stages, _, width), states = local.shape, gaps.shape[2]
    inputs = width - states
    chained = np.zeros((*local.shape[:3], 1 + stages * inputs))
    chained[:, 1:, :, :1] = local[:, 1:, :, :states] @ gaps[..., None]
    for k, earlier in enumerate(range(1, 1 + stages * inputs, inputs)):
        state_by_plan = chained[:, k - 1, :states, :earlier] * (k > 0)
        chained[:, k, :, :earlier] += local[:, k, :, :states] @ state_by_plan
        chained[:, k, :, earlier : earlier + inputs] = local[:, k, :, states:]
    return chained


def _differentiated(stage: Stage, states: int, inputs: int, sizes: dict[str, int]) -> Any:
    every = {"state": states, "input": inputs, "parameters": sum(sizes.values())}
    given = {name: casadi.SX.sym(name, size) for name, size in every.items()}
    state, inputs, parameters = (tracing.symbols(name, (1, size)) for name, size in every.items())
    parts = np.split(parameters, np.cumsum([*sizes.values()])[:-1], axis=1)
    named = SimpleNamespace(**dict(zip(sizes, parts, strict=True)))

    def column(*blocks: np.ndarray) -> Any:
        return casadi.vertcat(*evaluate(tracing.entries(np.hstack(blocks)), CASADI, given))

    fine, coarse = (stage(state, inputs, named, each) for each in (runge_kutta, midpoint))
    weights = column(np.ones((1, states)), *(w * np.ones(r.shape) for w, r in fine.costs))
    results = column(coarse.next_state, *(residual for _, residual in coarse.costs))
    jacobian = casadi.jacobian(results, casadi.vertcat(given["state"], given["input"]))
    found = {
        "next_state": column(fine.next_state),
        "residuals": column(*(weight * residual for weight, residual in fine.costs)),
        "jacobian": casadi.densify((casadi.diag(weights) @ jacobian).T),  # CasADi stores columns
    }
    return casadi.Function("stage", given | found, list(given), list(found), {"cse": True})
