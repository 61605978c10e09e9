"""Flying the model for gradients without a policy."""

import numpy as np
import pytest


def window_of(model, actions):
    """The mean scores, and the sum of all the observations."""
    model.open_window(len(actions))
    observed = sum(model.step(*each).sum() for each in enumerate(actions))
    return model.close_window(), observed


def check_gradients_of(model, actions, along):
    by_scores = np.array([1, 2, 0]) * len(actions) * model.count

    def outcome(actions):
        model.reset(0)
        scores, observed = window_of(model, actions)
        return scores @ by_scores + observed

    higher, lower, _ = (outcome(actions + x * along) for x in (1e-6, -1e-6, 0))
    slope, ones = 0, np.ones(model.observation.shape)
    for step in reversed(range(len(actions))):
        slope += (model.step_back(step, ones, by_scores)[:, -model.actions :] * along[step]).sum()
    assert slope == pytest.approx((higher - lower) / 2e-6, rel=1e-3)
