"""Vector envs small enough to work out by hand."""

import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv


class Counter(VectorEnv):
    """Observes its step count, and pays 1. After two steps env 0 times out and env 1 terminates."""

    num_envs, metadata = 2, {"autoreset_mode": AutoresetMode.SAME_STEP}
    single_observation_space = single_action_space = Box(-9, 9, (1,))

    def reset(self, seed=None):
        self.count = np.zeros((2, 1), np.float32)
        return self.count, {}

    def step(self, _actions):
        self.count = final = self.count + 1
        over, first = final[:, 0] == 2, np.array([True, False])
        if over.any():
            self.reset()
        return self.count, np.ones(2), over & ~first, over & first, {"final_obs": final}


class Echo(VectorEnv):
    """Two parts, each with three features and two actions. The last action is its whole state."""

    num_envs, metadata = 4, {"autoreset_mode": AutoresetMode.SAME_STEP, "parts": 2}
    single_observation_space, single_action_space = Box(-9, 9, (6,)), Box(-1, 1, (4,))

    def reset(self, seed=None):
        return np.sin(np.arange(24, dtype=np.float32)).reshape(4, 6), {}

    def step(self, actions):
        final = np.sin(actions @ np.arange(24.0).reshape(4, 6) / 9 + 1).astype(np.float32)
        terminated, truncated = actions[:, 0] > 0.4, actions[:, 1] > 0.3
        observation = np.where((terminated | truncated)[:, None], self.reset()[0], final)
        reward = -np.square(actions - 0.2).sum(1)
        return observation, reward, terminated, truncated, {"final_obs": final}
