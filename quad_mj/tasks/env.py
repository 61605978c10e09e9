"""The Gymnasium envs. The single env is the batch with one member."""

import copy
from typing import Any, ClassVar

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from quad_mj.control.law import Law
from quad_mj.errors import Diverged, QuadError
from quad_mj.kernel import kernel
from quad_mj.settings import MAX_ENVS, RateTask, Task, reward_weights
from quad_mj.sim.simulator import Conditions
from quad_mj.tasks.rate_episodes import RateEpisodes
from quad_mj.tasks.spiral_episodes import SpiralEpisodes

RENDER_MODES = ["rgb_array", "human"]
OBSERVATION_BOUND = float(np.finfo(np.float32).max)


class QuadVectorEnv(VectorEnv):
    """A law's observations and actions on a rig, with same-step autoreset.

    `info` holds each weighted reward term as `reward/<term>`, and the tracking `error`.
    """

    metadata: ClassVar[dict[str, Any]] = {  # type: ignore[misc]
        "autoreset_mode": AutoresetMode.SAME_STEP,
        "render_modes": RENDER_MODES,
    }

    def __init__(
        self,
        task: Task,
        conditions: Conditions,
        law: Law,
        reward: dict[str, float],
        num_envs: int,
        render_mode: str | None = None,
    ) -> None:
        if not 1 <= num_envs <= MAX_ENVS:
            raise QuadError(f"num_envs={num_envs}: it must be between 1 and {MAX_ENVS}")
        if render_mode not in (None, *RENDER_MODES):
            raise QuadError(f"render_mode={render_mode}: it must be one of {RENDER_MODES}")
        self.num_envs, self.law, self.conditions = num_envs, law, conditions
        self.episodes = (
            RateEpisodes(task, conditions, law, num_envs)
            if isinstance(task, RateTask)
            else SpiralEpisodes(task, conditions, law, num_envs)
        )
        self.rig = self.episodes.rig
        self.render_mode = render_mode
        self._renderer: Any = None
        fps = 1 / (law.dt * law.hold)
        self.metadata = self.metadata | {"parts": law.parts, "render_fps": fps}  # type: ignore[misc]

        bound = OBSERVATION_BOUND
        self.single_observation_space = Box(-bound, bound, (law.features,), np.float32)
        self.single_action_space = Box(-1, 1, (law.actions,), np.float32)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

        self._names = [*(f"reward/{term}" for term in self.episodes.terms), "error"]
        self._weights = np.array([*reward_weights(task.name, reward).values()])
        self._totals = np.zeros(len(self._names) + 1)  # of each signal, then the count
        self._counters = {"episodes": 0}  # that have ended
        self._started = False
        law.reset(num_envs)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        if seed is not None:  # spawned, so that no seed replays the benchmark's draws
            self.rig.sim.seed(np.random.SeedSequence(seed, spawn_key=(1,)))
        self._started = True
        return self._restart(np.arange(self.num_envs)), {}

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.advance(actions)
        if (done := terminated | truncated).any():
            ids = np.flatnonzero(done)
            self._counters["episodes"] += len(ids)
            info |= {"final_obs": observation.copy(), "_final_obs": done}
            observation[ids] = self._restart(ids)
        return observation, reward, terminated, truncated, info

    def advance(self, actions: Any) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """A step without the autoreset."""
        actions, law, rig = self._checked(actions), self.law, self.rig
        law.decide(actions)
        for _ in range(law.hold):
            throttle = law.throttle(rig.sensors)
            rig.step(throttle)
        rig.sim.check()
        observation = law.observe(rig.sensors)
        signals = np.empty((len(self._names), self.num_envs))
        self.episodes.score(actions, throttle, signals)
        reward = _weigh(signals, self._weights, self._totals)
        if self.render_mode == "human":
            self.render()
        terminated = self.episodes.crashed.copy()
        truncated = (rig.tick >= rig.end) & ~terminated
        info = dict(zip(self._names, signals, strict=True))
        return observation, reward, terminated, truncated, info

    def stagger(self) -> None:
        """Cut these episodes to different lengths, so that later ones start at different times."""
        self.rig.end[:] = np.ceil(self.rig.end * np.linspace(1, 0, self.num_envs, endpoint=False))

    def drain_means(self) -> dict[str, float]:
        """The mean reward, reward terms and error since the last call, and the episodes so far."""
        means = self._totals[:-1] / max(self._totals[-1], 1)
        self._totals[:] = 0
        named = dict(zip(self._names, means.tolist(), strict=True))
        return {"reward": float(means[:-1].sum()), **named, **self._counters}

    def state(self) -> dict[str, object]:
        """All that changes while stepping, as live objects."""
        law = {"memory": self.law.memory, "command": self.law.command}
        logs = {"totals": self._totals, "counters": self._counters}
        return {"episodes": self.episodes.state(), "law": law, **logs}

    def render(self) -> Any:
        """The first craft."""
        if self.render_mode is None:
            return None
        if self._renderer is None:
            from quad_mj.viewer.env import EnvRenderer  # OpenGL stays optional

            self._renderer = EnvRenderer(
                self.rig, self.conditions.mjcf, self.law.task, self.render_mode
            )
        frame = self._renderer.render()
        return None if frame is None else (frame,)

    def close_extras(self, **_: Any) -> None:
        if getattr(self, "_renderer", None) is not None:
            self._renderer.close()

    def _restart(self, ids: np.ndarray) -> np.ndarray:
        """Start new episodes for these crafts, and return their first observations."""
        self.episodes.start(ids)
        fresh = copy.copy(self.law)
        fresh.reset(len(ids))
        self.law.memory[ids], self.law.command[ids] = fresh.memory, fresh.command
        return fresh.observe({name: values[ids] for name, values in self.rig.sensors.items()})

    def _checked(self, actions: Any) -> np.ndarray:
        if not self._started:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        array = np.ascontiguousarray(actions, np.float32)
        if array.shape != self.action_space.shape:
            raise QuadError(f"actions have shape {array.shape}, not {self.action_space.shape}")
        if not np.isfinite(array).all():
            raise Diverged("an action is not finite")
        return array


@kernel
def _weigh(signals: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Weigh the first rows of `signals`, and return their sum. `totals` gathers every row."""
    reward = np.zeros(signals.shape[1])
    for term, weight in enumerate(weights):
        for n in range(len(reward)):
            signals[term, n] *= weight
            reward[n] += signals[term, n]
    for n in range(len(reward)):
        for row in range(len(signals)):
            totals[row] += signals[row, n]
    totals[-1] += len(reward)
    return reward


class QuadEnv(gymnasium.Env):
    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES}  # type: ignore[misc]

    def __init__(self, batch: QuadVectorEnv) -> None:
        self.batch, self.render_mode = batch, batch.render_mode
        self.observation_space = batch.single_observation_space
        self.action_space = batch.single_action_space
        self.metadata = self.metadata | {"render_fps": batch.metadata["render_fps"]}  # type: ignore[misc]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        return self.batch.reset(seed=seed)[0][0], {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.batch.advance([action])
        signals = {name: values.item() for name, values in info.items()}
        return observation[0], reward.item(), terminated.item(), truncated.item(), signals

    def render(self) -> Any:
        frames = self.batch.render()
        return frames and frames[0]

    def close(self) -> None:
        self.batch.close()
