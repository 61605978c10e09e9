"""The Gymnasium envs: a batch, and the batch with one member."""

import copy
from functools import partial
from types import SimpleNamespace
from typing import Any, ClassVar, cast

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from quad_mj.common import Diverged, QuadError, components, live_state
from quad_mj.common.checking import MAX_ENVS
from quad_mj.control import Inputs, State, named_state
from quad_mj.control.jit import Jit, is_ours
from quad_mj.control.policies.learned import (
    Architecture,
    Frontend,
    LearnedController,
    Policy,
    Quick,
)
from quad_mj.sim import Airframe, Conditions
from quad_mj.sim.arrays import clamp, columns, joined
from quad_mj.tasks.fleet import TRAINING, Fleet
from quad_mj.tasks.step import Reward
from quad_mj.tasks.task import Task
from quad_mj.tracing.checked import Watch

RENDER_MODES = ["rgb_array", "human"]
OBSERVATION_BOUND = float(np.finfo(np.float32).max)


class QuadVectorEnv(VectorEnv):
    """A learned controller on a task, cut at its policy.

    `info` holds each weighted reward term as `reward/<term>`, and the tracking `error`. An
    observation ends with `metadata["privileged"]` values that only a critic may see.
    """

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "autoreset_mode": AutoresetMode.SAME_STEP,
        "render_modes": RENDER_MODES,
    }

    def __init__(
        self,
        task: Task,
        conditions: Conditions,
        frontend: Frontend,
        reward: Reward,
        num_envs: int,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode = AutoresetMode.SAME_STEP,
        renderer: Any = None,  # from a fleet, its MJCF and the mode, to what draws it
    ) -> None:
        if not 1 <= num_envs <= MAX_ENVS:
            raise QuadError(f"num_envs={num_envs}: it must be between 1 and {MAX_ENVS}")
        if render_mode not in (None, *RENDER_MODES):
            raise QuadError(f"render_mode={render_mode}: it must be one of {RENDER_MODES}")
        self.task, self.conditions, self.reward = task, conditions, reward
        self.num_envs, self.render_mode, self.autoreset_mode = num_envs, render_mode, autoreset_mode
        self.frontend = copy.deepcopy(frontend)
        self.frontend.reset(num_envs)
        self.architecture = architecture = self.frontend.architecture
        self.fleet = task.new_fleet(conditions, num_envs, frontend)
        self._inputs = {name: np.array(x, order="F") for name, x in self.fleet.inputs().items()}
        widths = {"throttle": 4, "rate": 3, "action": architecture.actions}
        self._previous = {key: np.zeros((num_envs, k), order="F") for key, k in widths.items()}
        self._observation = np.zeros((num_envs, frontend.features), np.float32)
        features = self._observed().shape[1]
        self.metadata = self.metadata | {  # type: ignore[misc]
            "autoreset_mode": autoreset_mode,
            "parts": architecture.parts,
            "privileged": features - frontend.features,
            "render_fps": 1 / (architecture.dt * architecture.hold),
        }

        bound = OBSERVATION_BOUND
        self.single_observation_space = Box(-bound, bound, (features,), np.float32)
        self.single_action_space = Box(-1, 1, (architecture.actions,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        self._ended = np.zeros(num_envs, bool)  # and not yet restarted
        self._names, self._totals = reward.logged, np.zeros(len(reward.logged))
        self._counters = {"started": False, "episodes": 0, "steps": 0}
        self.renderer, self._renderer = renderer, cast(Any, None)
        self._compile()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """`options={"reset_mask": mask}` restarts only those crafts."""
        mask = self._reset_mask(options or {})
        super().reset(seed=seed)
        if mask.all() or seed is not None:
            self.fleet.seed(int(self.np_random.integers(2**63)), TRAINING)
        self._restart(np.flatnonzero(mask))
        self._counters["started"] = True
        return self._observed(), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        signals, terminated, truncated = self._advance(self._checked(actions))
        if self.autoreset_mode == AutoresetMode.NEXT_STEP and (overdue := self._ended).any():
            signals[:, overdue], terminated[overdue], truncated[overdue] = 0, False, False
            self._restart(np.flatnonzero(overdue))
        self._totals += signals.sum(axis=1)
        self._counters["steps"] += self.num_envs
        info: dict[str, Any] = dict(zip(self._names, signals, strict=True))
        self._ended = ended = terminated | truncated
        if count := np.count_nonzero(ended):  # far quicker than any()
            self._counters["episodes"] += int(count)
            if self.autoreset_mode == AutoresetMode.SAME_STEP:
                mask = ended.copy()  # each entry has one beside it, as in Gymnasium's own envs
                final_info = info | {f"_{name}": mask for name in info}
                final = {"final_obs": self._observed(), "final_info": final_info}
                info |= final | {f"_{name}": mask for name in final}
                self._restart(np.flatnonzero(ended))
        if self.render_mode == "human":
            self.render()
        return self._observed(), signals[:-1].sum(axis=0), terminated, truncated, info

    def controller(self, policy: Policy) -> LearnedController:
        """The whole controller that a policy for this env makes."""
        own = copy.deepcopy(self.frontend)
        return LearnedController(own.architecture, policy, own.terms)

    def drain_means(self) -> dict[str, float]:
        return self.reward.drained(self._totals, self._counters)

    def state_dict(self) -> dict[str, Any]:
        return live_state.snapshot(self._state())

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        live_state.restore(self._state, saved)
        self.fleet.sim.restored()

    def render(self) -> Any:
        """The first craft."""
        if self.render_mode is None:
            return None
        if self._renderer is None:
            self._renderer = self.renderer(self.fleet, self.conditions.mjcf, self.render_mode)
        frame = self._renderer.render()
        return None if frame is None else (frame,)

    def close_extras(self, **_: Any) -> None:
        if getattr(self, "_renderer", None) is not None:
            self._renderer.close()

    def __getstate__(self) -> dict[str, Any]:
        """MuJoCo's batch cannot be pickled, so a copy is made anew and given this one's state."""
        made_anew = ("fleet", "_renderer", "_quick", "_score", "_blank", "_edits")
        own = {name: x for name, x in vars(self).items() if name not in made_anew}
        return {"attributes": own, "state": self.state_dict()}

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        vars(self).update(pickled["attributes"], _renderer=None)
        self.fleet = self.task.new_fleet(self.conditions, self.num_envs, self.frontend)
        self.load_state_dict(pickled["state"])
        self._compile()

    def _advance(self, action: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if self.reward.weights != self._weights:  # a curriculum has changed them
            self._compile()
        architecture, fleet, inputs = self._quick, self.fleet, Inputs(**self._inputs)
        architecture.decide(action)
        for _ in range(self.architecture.hold):
            throttle = architecture.throttle(inputs)
            for _ in range(fleet.ticks_per_call):
                fleet.step(throttle)
            architecture.update(inputs := Inputs(**fleet.inputs()))
        fleet.sim.check()
        self._inputs = vars(inputs)
        self._observation[:] = self.frontend.observe(inputs, architecture)

        scores = self._score(fleet, inputs, action, throttle, SimpleNamespace(**self._previous)).T
        sent = clamp(throttle, 0.0, 1.0)
        self._previous = {"throttle": sent, "rate": fleet.rate.copy("F"), "action": action}
        terminated, truncated = scores[-2:].astype(bool)
        return scores[:-2], terminated, truncated

    def _scores(self, architecture: Architecture, fleet: Fleet, *more: Any) -> np.ndarray:
        """A column for each of `_names`, and then for terminated and for truncated."""
        step = self.task.step(fleet, architecture, *more)
        crashed = self.reward.crashed(step)
        ends = crashed, step.cut_off & ~crashed
        return columns(*self.reward.weighted(step), step.tracking_error, *ends)

    def _observed(self) -> np.ndarray:
        if not self.reward.critic_terms:
            return self._observation.copy()
        inputs, last = Inputs(**self._inputs), SimpleNamespace(**self._previous)
        acted = last.action, last.throttle, last
        step = self.task.step(self.fleet, self.architecture, inputs, *acted)
        blocks = self._observation, *self.reward.privileged(step)
        return joined(*blocks).astype(np.float32, order="C")

    def _compile(self) -> None:
        all_ours = self.reward.is_ours and is_ours(self.task.step) and is_ours(self.fleet)
        self._score = (Jit if all_ours else partial)(self._scores, self.architecture)
        self._quick, self._weights = Quick(self.architecture), dict(self.reward.weights)
        self._blank = copy.deepcopy(self.frontend)  # never stepped: it starts episodes
        self._edits = Watch(self.frontend, skip=(State, Airframe))

    def _restart(self, ids: np.ndarray) -> None:
        if not len(ids):
            return
        if self._edits.has_changed():
            self._compile()
        fleet, fresh = self.fleet, self._blank
        with components.blaming(components.name_of(self.task)):
            self.task.start_episodes(fleet, ids)
        inputs = Inputs(**{name: values[ids] for name, values in fleet.inputs().items()})
        self._observation[ids], self._ended[ids] = fresh.started(inputs, len(ids)), False
        states = zip(named_state(self.frontend), named_state(fresh), strict=True)
        for (_, state, field), (_, started, _) in states:
            getattr(state, field)[ids] = getattr(started, field)
        for name, values in vars(inputs).items():
            self._inputs[name][ids] = values
        for name, values in (("throttle", fleet.sim.throttle), ("rate", fleet.sim.rate)):
            self._previous[name][ids] = values[ids]
        self._previous["action"][ids] = 0

    def _state(self) -> dict[str, Any]:
        controller = {name: getattr(s, field) for name, s, field in named_state(self.architecture)}
        names = ("observation", "inputs", "previous", "ended", "totals", "counters")
        own = {name: getattr(self, f"_{name}") for name in names}
        return {"fleet": self.fleet.state(), "controller": controller, **own}

    def _reset_mask(self, options: dict[str, Any]) -> np.ndarray:
        if unknown := options.keys() - {"reset_mask"}:
            raise QuadError(f"reset has no option {min(unknown)}: the only one is reset_mask")
        mask = np.asarray(options.get("reset_mask", np.ones(self.num_envs, bool)))
        if mask.shape != (self.num_envs,) or mask.dtype != bool:
            raise QuadError(f"reset_mask must be a boolean array of shape ({self.num_envs},)")
        if not (self._counters["started"] or mask.all()):
            raise gymnasium.error.ResetNeeded("reset every env once before using reset_mask")
        return mask

    def _checked(self, actions: Any) -> np.ndarray:
        if not self._counters["started"]:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        array = np.asarray(actions, np.float32).astype(float, order="F")
        if array.shape != self.action_space.shape:
            raise QuadError(f"actions have shape {array.shape}, not {self.action_space.shape}")
        if np.count_nonzero(np.isfinite(array)) < array.size:
            raise Diverged("an action is not finite")
        return array


class QuadEnv(gymnasium.Env):
    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES}  # type: ignore[misc]

    def __init__(self, batch: QuadVectorEnv) -> None:
        """`batch` has one craft, and its autoreset is disabled."""
        self.batch, self.render_mode, self.controller = batch, batch.render_mode, batch.controller
        self.observation_space = batch.single_observation_space
        self.action_space = batch.single_action_space
        self.metadata = self.metadata | {"render_fps": batch.metadata["render_fps"]}  # type: ignore[misc]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        self.batch.np_random = self.np_random
        return self.batch.reset()[0][0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.batch.step([action])
        signals = {name: values.item() for name, values in info.items()}
        return observation[0], reward.item(), terminated.item(), truncated.item(), signals

    def render(self) -> Any:
        frames = self.batch.render()
        return frames and frames[0]

    def close(self) -> None:
        self.batch.close()
