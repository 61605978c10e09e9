"""Flying the model for gradients without a policy."""

import numpy as np
import pytest


def window_of(model, actions):
    """The mean scores, and the sum of all the observations."""
    model.open_window(len(actions))
    observed = sum(model.step(*each).sum() for each in enumerate(actions))
    return model.close_window(), observed


def check_gradients_of(new_model, actions, along):
    """Those of NumPy in float64 against differences, and those of the machine code against them."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("QUAD_MJ_COMPILE", "0")
        model = new_model()
        higher, lower = (_outcome(model, actions + x * along) for x in (1e-6, -1e-6))
        exact = _gradient(model, actions)
    assert exact.dtype == np.float64
    assert (exact * along).sum() == pytest.approx((higher - lower) / 2e-6, rel=1e-3)
    quick = _gradient(new_model(), actions)
    assert quick.dtype == np.float32
    assert quick == pytest.approx(exact, rel=1e-3, abs=1e-4 * abs(exact).max())


def _outcome(model, actions):
    model.reset(0)
    scores, observed = window_of(model, actions)
    return scores @ _weights(actions) + observed


def _gradient(model, actions):
    _outcome(model, actions)
    ones, steps = np.ones(model.observation.shape), reversed(range(len(actions)))
    backwards = [model.step_back(k, ones, _weights(actions)).copy() for k in steps]
    return np.array(backwards)[::-1, :, -model.actions :]


def _weights(actions):
    return np.array([1, 2, 0]) * len(actions) * actions.shape[1]
