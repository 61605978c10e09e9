"""Compiled parts give what their NumPy code gives."""

import copy
import pickle
from dataclasses import dataclass

import gymnasium
import mujoco
import numpy as np
import pytest
from conftest import make_conditions, simulator
from hypothesis import given
from hypothesis import strategies as st

import quad_mj
from quad_mj import expressions
from quad_mj.control.classical.pid import RatePid
from quad_mj.control.inputs import Inputs, input_shapes
from quad_mj.control.jit import Jit
from quad_mj.control.observer import RateObserver
from quad_mj.control.policies.learned import Clocked, LearnedController
from quad_mj.runs.run import Run
from quad_mj.saved.storage import SHIPPED
from quad_mj.tracing.array import entries, symbols
from quad_mj.tracing.llvm_backend import Loop

NAMES = [run.path.relative_to(SHIPPED).as_posix() for run in Run.under(SHIPPED)]
OPERANDS = {"where": 3, "erf": 1, "less": 2, "less_equal": 2, "equal": 2}


def is_compiled(jit):
    return hasattr(jit._call, "loop")


@pytest.mark.parametrize("name", expressions.NUMPY)
def test_each_operation_is_numpys(name):
    function, edges = expressions.NUMPY[name], [-2.5, -1, -0.3, 0, 0.3, 1, 7, np.inf]
    count = OPERANDS.get(name) or function.nin
    values = [*edges, np.nan]
    x = np.array(np.meshgrid(*[values] * count)).reshape(count, -1).T
    result, y = expressions.apply(name, *entries(symbols("x", (count,)))), np.empty((len(x), 1))
    Loop({"x": x, "y": y}, {"y": [result]})()
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(y[:, 0], function(*x.T), rtol=1e-14)


@given(st.lists(st.integers(1, 4), min_size=1, max_size=3), st.sampled_from("CF"))
def test_any_layout_is_read_whole_before_it_is_written(shape, order):
    x = np.arange(np.prod(shape), dtype=float).reshape(shape).copy(order)
    reversed_rows = x.reshape(len(x), -1)[:, ::-1].reshape(shape).copy()
    Loop({"x": x}, {"x": entries(symbols("x", x.shape[1:]))[::-1]})()
    assert (x == reversed_rows).all()


@pytest.mark.parametrize("y", [np.zeros((3, 1)), np.zeros((2, 1), np.float32), np.zeros((2, 2))])
def test_an_array_that_would_be_overrun_is_refused(y):
    with pytest.raises(TypeError):
        Loop({"x": np.zeros((2, 1)), "y": y}, {"y": entries(symbols("x", (1,)))})


def drawn_inputs(controller, rng, count):
    shapes = {name: (count, *x) for name, x in input_shapes(controller.inputs, controller).items()}
    inputs = {name: rng.uniform(0.1, 0.6, shape) for name, shape in shapes.items()}
    if "quat" in inputs:
        quat = inputs["quat"] + [3, 0, 0, 0]
        inputs["quat"] = quat / np.linalg.norm(quat, axis=1, keepdims=True)
    return inputs


def assert_compiles_and_agrees(controller, count):
    plain, rng = copy.deepcopy(controller), np.random.default_rng(0)
    if isinstance(controller, LearnedController):
        plain = Clocked(plain.airframe, plain.architecture, plain.policy)
        controller.reset(count)
        steps = vars(controller.quick).values()  # a `decide` that only stores its action is plain
        call, jits = controller, [x for x in steps if x != controller.architecture.decide]
        assert len(jits) >= 3
    else:
        controller.reset(count)
        jits = [jit := Jit(lambda part, inputs: part(**vars(inputs)), controller)]
        call = lambda **inputs: jit(Inputs(**inputs))  # noqa: E731
    plain.reset(count)
    for _ in range(12):
        inputs = drawn_inputs(controller, rng, count)
        np.testing.assert_allclose(call(**inputs), plain(**inputs), atol=1e-5)
    assert all(is_compiled(each) for each in jits)


@pytest.mark.parametrize("name", [name for name in NAMES if "mpc" not in name])
def test_shipped_controllers(name):
    assert_compiles_and_agrees(Run.find(name).controller(), count=3)


@pytest.mark.parametrize("name", ["rate/pid_tuned", "rate/linear", "track/indi_robust"])
def test_a_tuners_candidates_each_keep_their_own_gains(name):
    run = Run.find(name)
    search = run.settings.agent._search(run.settings.task, run.conditions)
    assert_compiles_and_agrees(search.controller(np.outer([0.5, 1, 2], search.first_guess)), 3)


@pytest.mark.parametrize("task", ["Rate", "Spiral", "Track"])
def test_a_users_term_leaves_the_others_as_they_were(task):
    """With it the reward is NumPy's. Three crafts, so that a constant could pass for a signal."""
    name, action = f"quad_mj:Quad{task}-v0", np.full((3, 4), 0.1) * [1, -1, 0, 2]
    mine = {"reward_terms": {"nothing": lambda step: 0 * step.action[:, 0]}}
    compiled = gymnasium.make_vec(name, 3, airframe="nf1")
    plain = gymnasium.make_vec(name, 3, airframe="nf1", reward={"nothing": 1}, **mine)
    compiled.reset(seed=0), plain.reset(seed=0)
    for _ in range(20):
        ours, theirs = compiled.step(action), plain.step(action)
        np.testing.assert_allclose(ours[1], theirs[1], rtol=1e-10)
    assert is_compiled(compiled._score) and not isinstance(plain._score, Jit)


@dataclass
class Counting(RatePid):
    calls: int = 0

    def control(self, inputs, gains):
        self.calls += 1
        return super().control(inputs, gains * self.calls)


def test_a_users_part_is_called_every_time_with_one_note(caplog):
    pid = Run.find("rate/pid").controller()
    (mine := Counting(pid.airframe, pid.gains, 0.0)).reset(1)
    for jit in [Jit(lambda part, inputs: part(**vars(inputs)), mine) for _ in range(2)] * 2:
        jit(Inputs(**drawn_inputs(mine, np.random.default_rng(0), 1)))
    assert mine.calls == 4 and caplog.text.count("Counting runs as plain NumPy") == 1


@pytest.mark.parametrize("edited", [lambda x, rng: x + rng.random(), lambda x, _: np.sort(x)])
def test_an_edit_that_cannot_be_traced_runs_as_it_is(edited):
    (observer := RateObserver(make_conditions().airframe, 0.001, 12)).reset(2)
    rng = np.random.default_rng(0)
    jit = Jit(lambda _, x: edited(x, rng), observer)
    assert jit(np.eye(2)).shape == (2, 2) and not is_compiled(jit)


def test_state_that_plain_code_sets_is_used():
    (observer := RateObserver(make_conditions().airframe, 0.001, 12)).reset(2)
    jit = Jit(lambda part, _: part.state.rate + 0, observer)
    assert not jit(np.zeros(2)).any() and is_compiled(jit)
    observer.state.rate = np.ones((2, 3))
    assert (jit(np.zeros(2)) == 1).all()


@pytest.mark.parametrize(
    "edit",
    [
        lambda env: setattr(env.architecture, "reach", 0.1),
        lambda env: setattr(env.architecture, "sensitivity", np.zeros(3)),
        lambda env: env.architecture.allocation.fill(0),
        lambda env: setattr(env.architecture.observer, "rate_gain", 0.0),
        lambda env: setattr(env.fleet, "setpoint_scale", np.full(3, 9.0)),
        lambda env: env.fleet.setpoint_scale.fill(9),
    ],
)
def test_an_edit_takes_effect_at_the_next_step(edit, monkeypatch):
    def stepped(edit, compiles):
        monkeypatch.setenv("QUAD_MJ_COMPILE", str(int(compiles)))
        (env := gymnasium.make_vec("quad_mj:QuadRate-v0", 2)).reset(seed=0)
        env.step(action := np.eye(2, 4))
        edit(env)
        observation, reward, _, truncated, _ = env.step(action)
        assert is_compiled(env._score) == is_compiled(env._quick.observe) == compiles
        return np.column_stack([observation, reward, truncated])

    np.testing.assert_allclose(stepped(edit, True), expected := stepped(edit, False), atol=1e-6)
    assert not np.allclose(expected, stepped(lambda env: None, False))


def test_a_setting_that_keeps_changing_is_not_compiled_for_ever(caplog):
    (observer := RateObserver(make_conditions().airframe, 0.001, 12)).reset(1)
    jit = Jit(lambda part, x: part.lead_s * x, observer)
    for observer.lead_s in range(30):
        assert jit(np.ones(1)) == observer.lead_s
    assert not is_compiled(jit) and "keep changing" in caplog.text


def test_a_change_of_a_weight_takes_effect_at_the_next_step():
    (env := gymnasium.make_vec("quad_mj:QuadRate-v0", 2)).reset(seed=0)
    assert env.step(np.ones((2, 4)))[4]["reward/oscillation"].all()
    env.reward.weights["oscillation"] = 0
    assert not env.step(-np.ones((2, 4)))[4]["reward/oscillation"].any()


@pytest.mark.parametrize("name", ["rate/pid", "rate/ppo_penalty"])
@pytest.mark.parametrize("copied", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_of_a_controller_in_flight_goes_on_by_itself(name, copied):
    controller, rng = quad_mj.load_controller(name), np.random.default_rng(0)
    first, *later = (drawn_inputs(controller, rng, 1) for _ in range(4))
    controller(**first)
    twin = copied(controller)
    assert np.array_equal([twin(**x) for x in later], [controller(**x) for x in later])


@pytest.mark.parametrize("rows", [3, 6, 16])
def test_rows_that_share_instructions_give_numpys_results(rows):
    x = np.random.default_rng(0).uniform(0.1, 0.9, (2, 3, rows)).mT
    table = expressions.NUMPY
    counts = {name: getattr(f, "nin", 2) for name, f in table.items()} | {"where": 3, "erf": 1}
    results = [expressions.apply(name, *entries(symbols("x", (k,)))) for name, k in counts.items()]
    found = np.zeros((2, len(table), rows)).mT
    Loop({"x": x, "found": found}, {"found": results}, in_steps=True).run(1)
    expected = [table[name](*x[1].T[:k]) for name, k in counts.items()]
    assert pytest.approx(np.array(expected), rel=1e-14) == found[1].T and not found[0].any()


def test_mujocos_profiler_is_stopped():
    model = simulator(make_conditions()).batch.model
    mujoco.mj_step(model, data := mujoco.MjData(model))
    timer = data.timer[mujoco.mjtTimer.mjTIMER_STEP]
    assert (timer.number, timer.duration) == (1, 0)
