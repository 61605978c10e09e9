"""A user's function is traced only if one trace can stand for it, and an edit is noticed."""

import itertools
import random
from collections import deque
from functools import lru_cache, partial
from types import ModuleType, SimpleNamespace

import gymnasium
import numpy as np
import pytest
from windows import window_of

from quad_mj.commands.main import main
from quad_mj.common.errors import QuadError
from quad_mj.tracing.array import entries, symbols
from quad_mj.tracing.checked import Watch, call_on_rows

CALLS, GAIN, SETTINGS = 0, 1.0, {"gains": [1.0, np.ones(3)]}
LAB = ModuleType("lab")
LAB.gain = 1.0


def step():
    inputs = SimpleNamespace(gyro=symbols("gyro", (1, 3)))
    return SimpleNamespace(rate=symbols("rate", (1, 3)), inputs=inputs, count=1)


def late(count):
    """A term in which the count shows only after a million calls."""
    return lambda step: step.rate[:, 0] * (count() < 10**6)


def in_a_global():
    global CALLS
    CALLS += 1
    return CALLS


def in_a_closure():
    calls = 0

    def count():
        nonlocal calls
        calls += 1
        return calls

    return count


def in_a_default(seen=[]):  # noqa: B006
    seen.append(0)
    return len(seen)


class Counter:
    shared = 0

    def __init__(self):
        self.inner = SimpleNamespace(totals={"calls": np.zeros(1)}, recent=deque())

    def in_an_array(self):
        self.inner.totals["calls"] += 1
        return self.inner.totals["calls"][0]

    def in_a_deque(self):
        self.inner.recent.append(0)
        return len(self.inner.recent)

    def in_the_class(self):
        Counter.shared += 1
        return Counter.shared


class Slotted:
    __slots__ = ("calls",)

    def __call__(self):
        self.calls = getattr(self, "calls", 0) + 1
        return self.calls


def remembering():
    kept = {}
    return lambda step: (step.rate - kept.setdefault("first", step.rate))[:, 0]


def overwrites(step):
    step.rate[:, 0] = 0
    return step.rate[:, 1]


@pytest.mark.parametrize(
    ("term", "cause"),
    [
        (late(in_a_global), "`CALLS`"),
        (late(in_a_closure()), "`calls`"),
        (late(in_a_default), "`defaults"),
        (late(Counter().in_an_array), "inner.totals.calls`"),
        (late(Counter().in_a_deque), "inner.recent"),
        (late(Counter().in_the_class), "`shared`"),
        (late(Slotted()), "calls`"),
        (late(partial(next, itertools.count())), "`count"),
        (late(partial(next, iter(range(99)))), "`count"),
        (late(partial(next, (k for k in range(99)))), "`count"),
        (late(np.random.default_rng(0).random), "`count"),
        (late(random.Random(0).random), "`count"),
        (late(lambda: np.random.rand()), "random numbers"),  # noqa: NPY002
        (late(lambda: random.random()), "random numbers"),
        (lambda step: np.random.default_rng().random(step.count), "random numbers"),
        (remembering(), "`kept.first`"),
        (overwrites, "writes to"),
        (lambda step: step.rate[:, 0] - step.rate[:, 0].mean(), "own rows"),
        (lambda step: step.rate[:, 0] * (step.inputs.gyro > 1e3).any(), "own rows"),
        (lambda step: (step.rate - step.rate[0]).sum(axis=1), "own rows"),
        (lambda step: step.rate[:, 0].cumsum(), "own rows"),
        (lambda step: step.rate[:, 0] / len(step.rate), "own rows"),
        (lambda step: step.rate[:, 0] + np.arange(step.count), "own rows"),
        (lambda step: step.rate.sum(), "own rows"),
    ],
)
def test_state_chance_and_mixed_rows_are_refused(term, cause):
    with pytest.raises(TypeError, match=cause):
        call_on_rows(term, step())
    plain = SimpleNamespace(rate=np.ones((2, 3)), count=2)
    assert call_on_rows(lambda step: step.rate.mean(), plain) == 1


@lru_cache
def cached_weights():
    return np.random.default_rng(0).random(3)


@pytest.mark.parametrize(
    "term",
    [
        lambda step: (step.rate - step.inputs.gyro) @ cached_weights(),
        lambda step: np.where(step.rate > 0, GAIN, np.zeros((step.count, 3))),
        lambda step: np.ones(len(step.rate)),
    ],
)
def test_a_function_of_each_row_is_traced(term):
    assert entries(call_on_rows(term, step())) == entries(term(step()))


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (lambda patch, own: patch.setitem(globals(), "GAIN", 2.0), "GAIN"),
        (lambda patch, own: patch.setattr(LAB, "gain", -1), "lab.gain"),
        (lambda patch, own: patch.setitem(SETTINGS, "gains", [3.0]), "SETTINGS.gains[0]"),
        (lambda patch, own: own.weights.fill(2), "own.weights"),
        (lambda patch, own: setattr(own, "weights", np.zeros(3)), "own.weights"),
    ],
)
def test_an_edit_is_noticed_and_named(edit, name, monkeypatch):
    own = SimpleNamespace(weights=np.ones(3))
    watch = Watch(lambda: GAIN * SETTINGS["gains"][0] * own.weights * LAB.gain)
    assert not watch.has_changed() and watch.change() is None
    edit(monkeypatch, own)
    assert watch.has_changed() and watch.change() == name


def model_with(term):
    env = gymnasium.make_vec(
        "quad_mj:QuadTrack-v0", 2, reward={"mine": 1}, reward_terms={"mine": term}
    )
    model = env.task.differentiable(env.conditions, env.frontend, env.reward, 2)
    model.reset(0)
    return model


def first_step(model):
    model.reset(0)
    scores, _ = window_of(model, np.full((1, 2, 4), 0.1))
    return scores[0], model.step_back(0, np.zeros(model.observation.shape), np.ones(3)).copy()


def test_the_model_refuses_a_curriculums_counter():
    with pytest.raises(QuadError, match=r"reward\.mine has no gradients: .*`calls`"):
        model_with(late(in_a_closure()))


def test_an_edit_to_a_term_reaches_the_model_whether_it_is_compiled_or_not(monkeypatch):
    bonus = [0.0]

    def term(step):
        return bonus[0] - abs(step.pos - step.ref_pos).sum(axis=1)

    reward, gradient = first_step(model := model_with(term))
    bonus[0] = 3.0
    assert first_step(model)[0] == pytest.approx(reward + 3)
    monkeypatch.setenv("QUAD_MJ_COMPILE", "0")
    monkeypatch.delattr("quad_mj.tracing.differentiation.Loop")
    plain = first_step(model_with(term))
    assert plain[0] == pytest.approx(reward + 3) and plain[1] == pytest.approx(gradient, abs=1e-5)


def test_a_switch_shows_where_an_error_came_from(monkeypatch, capsys):
    for switch in "01":
        monkeypatch.setenv("QUAD_MJ_TRACEBACK", switch)
        assert main(["eval", "no_such_lab:Mine"]) == 1
        assert ("Traceback" in capsys.readouterr().err) == (switch == "1")
