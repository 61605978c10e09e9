import numpy as np
import torch

import quad_mj


class RandomSearch(quad_mj.LearnerSettings):
    """Basic random search (Mania, Guy and Recht, 2018) over a linear policy."""

    lr: float
    spread: float
    horizon: int

    def learner(self, env, steps, seed, device, threads):
        return RandomSearchLearner(self, env, seed)


class RandomSearchLearner(quad_mj.Learner):
    def __init__(self, settings, env, seed):
        super().__init__(env, seed)
        self.settings = settings
        self.weights = np.zeros((self.width, self.actions // self.parts))

    def iterate(self):
        settings, envs = self.settings, self.env.num_envs
        noise = self.rng.standard_normal((envs, *self.weights.shape))
        trials, returns = self.weights + settings.spread * noise, np.zeros(envs)
        for _ in range(settings.horizon):
            action = self.observation.reshape(envs, self.parts, -1) @ trials
            self.observation, reward, *_ = self.env.step(action.reshape(envs, -1))
            returns += reward
        scores = (returns - returns.mean()) / (returns.std() + 1e-8)
        self.weights += settings.lr * np.tensordot(scores, noise, 1) / envs
        self.steps += envs * settings.horizon

    def policy(self):
        linear = torch.nn.Linear(*self.weights.shape, bias=False)
        linear.load_state_dict({"weight": torch.tensor(self.weights.T)})
        return linear

    def state_dict(self):
        return super().state_dict() | {"weights": self.weights}

    def load_state_dict(self, state):
        super().load_state_dict(state)
        self.weights = state["weights"]
