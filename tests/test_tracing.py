"""NumPy code, and any network, gives the same numbers as expressions, in C and in ONNX."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np
import pytest
from exported import built, flown, wandering
from test_networks import MODULES, WIDTH

import quad_mj
from quad_mj.control.part import Part
from quad_mj.control.policies.learned import Architecture, LearnedController
from quad_mj.export import c, onnx_model, program
from quad_mj.export.layouts import Frame
from quad_mj.expressions import NUMPY, evaluate
from quad_mj.sim import dynamics
from quad_mj.tracing.array import entries, symbols
from quad_mj.tracing.freezing import freeze

AIRFRAME = quad_mj.load_controller("rate/pid").airframe
MATRIX = np.arange(9.0).reshape(3, 3) / 10


def written_in_place(x, y):
    result = np.zeros_like(x)
    result[:, 0], result[:, 1:] = y[:, 2], 0.5
    result += x
    result[:, 2] *= y[:, 0]
    return result


UNARY = "negative abs sign floor ceil trunc exp expm1 exp2 log1p sin cos tan arcsin arccos arctan"
UNARY += " sinh cosh tanh arcsinh arctanh square degrees radians"
BINARY = "add subtract multiply minimum maximum fmin fmax hypot arctan2 copysign less less_equal"
BINARY += " greater greater_equal equal not_equal logical_and logical_or logical_xor"
FORMULAS = {  # of two (n, 3) arrays within ±1
    **{name: lambda x, y, name=name: getattr(np, name)(0.9 * x) for name in UNARY.split()},
    **{name: getattr(np, name) for name in BINARY.split()},
    "logarithms": lambda x, y: np.log(2 + x) + np.log2(2 + y) + np.log10(2 - x) + np.sqrt(1 + y),
    "powers": lambda x, y: x**3 + (2 + x) ** 0.5 + (2 + x) ** y + 2**x + (2 + y) ** -1.7,
    "quotients": lambda x, y: x / (2 + y) + np.reciprocal(2 + x) + 3 * x // 0.7 + 3 * y % 0.7,
    "neutral": lambda x, y: (
        (0 - x) * -1 + 0 * y + np.negative(-y) / 1 + np.minimum(x, np.inf) + (y - 0)
    ),
    "where": lambda x, y: np.where((x > 0) & ~(y > 0) | (x < -0.5), x, 0.25) + np.where(x, y, 1),
    "infinity": lambda x, y: np.minimum(np.where(x > 0, y, np.inf), 0.5),
    "truths": lambda x, y: (x > y) / (1 + (x > 0)) + ((x > 0) ^ (y > 0)).astype(float),
    "clip": lambda x, y: np.clip(x, -0.2, y) + x.clip(max=0.1) + y.clip(0.3, None),
    "products": lambda x, y: x @ MATRIX + (MATRIX @ y.T).T + np.cross(x, y) + np.dot(x, MATRIX),
    "einsum": lambda x, y: np.einsum("ni,ij,nj->n", x, MATRIX, y)[:, None] * x,
    "sums": lambda x, y: np.stack([x.sum(axis=1), x.mean(-1), np.prod(y, axis=1)], axis=1),
    "extremes": lambda x, y: np.column_stack([x.max(1), np.min(y, axis=1), (x > 0).any(axis=1)]),
    "all": lambda x, y: x * np.all(y > -0.5, axis=1, keepdims=True),
    "norm": lambda x, y: x * np.linalg.norm(y, axis=1, keepdims=True) + x.cumsum(axis=1),
    "moves": lambda x, y: np.concatenate([np.roll(x, 1, 1), np.ones_like(y)], 1)[:, [4, 0, 2]],
    "in place": written_in_place,
}


@dataclass
class Calculator(Part):
    """Adds up its formulas' results in its state, one to a column."""

    task: ClassVar[str] = "rate"
    dt: ClassVar[float] = 0.001
    inputs: ClassVar = ("gyro", "setpoint")
    preview_s: ClassVar = ()

    formulas: list

    def shapes(self):
        return {"totals": (3 * len(self.formulas),)}

    def __call__(self, gyro, setpoint):
        results = [1.0 * formula(gyro, setpoint) for formula in self.formulas]
        self.state.totals = self.state.totals + np.concatenate(results, axis=1)
        return 0.5 + 1e-4 * self.state.totals.sum(axis=1)[:, None] * np.ones(4)


@dataclass
class Probe(Architecture):
    """Takes the inputs that no shipped controller may have, and holds its actions."""

    task, dt, preview_s = "track", 0.01, (0.1, 0.3)
    inputs, features = ("accel", "ref_ahead", "rotor_speed", "ref_yaw"), 2 * WIDTH

    outputs: int

    @property
    def actions(self):
        return 2 * self.outputs

    def observe(self, inputs):
        ahead = inputs.ref_ahead.reshape(-1, 6)
        return 3 * np.concatenate([ahead, inputs.accel, inputs.rotor_speed[:, 1:]], axis=1)

    def throttle(self, inputs):
        mixer = np.random.default_rng(0).normal(0, 0.02, (self.actions, 4))
        return 0.5 + self.state.action @ mixer


def as_export(controller, kind):
    traced = program.trace(controller, Frame.of(AIRFRAME))
    for name, text in c.sources(traced, [], {}).items():
        Path(name).write_text(text)
    Path("quad_controller.onnx").write_bytes(onnx_model.build(traced, []))
    return built(".", kind)


@pytest.mark.parametrize("kind", ["c", "onnx"])
def test_numpys_operations_give_numpys_numbers(kind):
    x, y = np.float32(np.random.default_rng(0).uniform(-1, 1, (2, 100, 3))).astype(float)
    x[0], y[0], x[1], y[1] = [0, 0, -0.5], [0, 0.5, 0], [0.5, 0, 0.25], [0, -0.5, 0.25]
    export = as_export(Calculator(AIRFRAME, list(FORMULAS.values())), kind)
    export.reset(len(x))
    export(gyro=x, setpoint=y)
    for number, (name, formula) in enumerate(FORMULAS.items()):
        found = export.memory[:, 3 * number : 3 * number + 3]
        assert found == pytest.approx(1.0 * formula(x, y), rel=1e-5, abs=2e-6), name


@pytest.mark.parametrize("kind", ["c", "onnx"])
@pytest.mark.parametrize("name", MODULES)
def test_any_network_exports_with_held_actions(name, kind, monkeypatch):
    monkeypatch.setattr(program, "CHECKED_TICKS", 200)  # the probe has nothing that winds up
    network = freeze(MODULES[name], WIDTH)
    controller = LearnedController(Probe(AIRFRAME, 3, network.outputs), network)
    samples = wandering(controller, 7, 5)
    expected = flown(controller, samples)
    assert (expected[0] == expected[2]).all() and (expected[2] != expected[3]).any()
    assert flown(as_export(controller, kind), samples) == pytest.approx(expected, abs=1e-5)


def test_only_state_that_is_carried_over_goes_into_the_memory():
    class Filter(Calculator):
        def shapes(self):
            return {"scratch": (3,), "unread": (3,), "last": (3,), "before_last": (1,)}

        def __call__(self, gyro, setpoint):
            state = self.state
            state.scratch, state.unread = gyro - state.before_last, state.unread + gyro
            state.before_last, state.last = state.last[:, 1:2], gyro
            return state.scratch[:, [0, 1, 2, 0]]

    traced = program.trace(Filter(AIRFRAME, []), Frame.of(AIRFRAME))
    assert traced.memory == ["last[1]", "before_last[0]"]


def test_a_layout_turns_the_accelerometer_and_orders_the_rotor_speeds():
    class Echo(Calculator):
        inputs = ("accel", "rotor_speed")

        def __call__(self, accel, rotor_speed):
            return rotor_speed + accel[:, 2:]

    traced = program.trace(Echo(AIRFRAME, []), Frame.of(AIRFRAME, "px4"))
    found = evaluate(
        traced.throttle, NUMPY, {"accel": [0, 0, -0.5], "rotor_speed": [0, 0.1, 0.2, 0.3]}
    )
    assert found == pytest.approx([0.5, 0.6, 0.7, 0.8])


class Forgetful(Calculator):
    def reset(self, count):
        super().reset(count)
        self.total, self.calls = 0, 0

    def __call__(self, gyro, setpoint):
        return self.formulas(self, gyro)[:, [0, 1, 2, 0]]


def integrates(self, gyro):
    self.total = self.total + 1e-9 * gyro
    return self.total


def counts(self, gyro):
    self.calls += 1
    return gyro * (self.calls < 7)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (lambda self, x: x if x.sum() > 0 else -x, "branches on its data"),
        (lambda self, x: np.linalg.solve(np.eye(3) + MATRIX, x.T).T, "np.linalg.solve"),
        (lambda self, x: np.sort(x), "np.sort"),
        (lambda self, x: np.cbrt(x), "np.cbrt"),
        (lambda self, x: x * math.sin(x[0, 0]), "plain numbers"),
        (lambda self, x: np.asarray(x), "plain numbers"),
        (integrates, "outside the `state`"),
        (counts, "`calls`"),
    ],
)
def test_what_cannot_be_traced_is_refused_by_name(formula, cause):
    controller = Forgetful(AIRFRAME, formula)
    controller.shapes = dict
    with pytest.raises(quad_mj.QuadError, match=f"Forgetful cannot be exported: .*{cause}"):
        program.trace(controller, Frame.of(AIRFRAME))


def remembers_its_first_input(self, gyro):
    return gyro - vars(self).setdefault("bias", gyro)


def counts_in_a_list(self, gyro, seen=[]):  # noqa: B006
    seen.append(0)
    return gyro * (len(seen) < 10**6)


def differs_when_fast(self, gyro):
    return gyro * (not isinstance(gyro, np.ndarray) or gyro < 95)


def starts_at_one(self, gyro):
    self.state.gain = 0.99 * self.state.gain
    return self.state.gain * gyro


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        (remembers_its_first_input, "`bias`"),
        (counts_in_a_list, "from call to call"),
        (differs_when_fast, "do not follow from its inputs"),
        (lambda self, x: x * (np.random.rand() > 1e-9), "random numbers"),  # noqa: NPY002
        (lambda self, x: x - x.mean(axis=0), "do not follow from its inputs"),
        (starts_at_one, "`gain.0.` is not"),
    ],
)
def test_what_one_trace_cannot_stand_for_is_refused(formula, cause, monkeypatch):
    class Started(Forgetful):
        def shapes(self):
            return {"gain": (1,)}

        def reset(self, count):
            super().reset(count)
            self.state.gain = np.ones((count, 1))

    with pytest.raises(quad_mj.QuadError, match=cause):
        program.trace(Started(AIRFRAME, formula), Frame.of(AIRFRAME))


@pytest.mark.parametrize("kind", ["c", "onnx"])
def test_truths_add_up_as_in_numpy_and_a_kept_input_is_no_state(kind):
    def votes(self, gyro):
        self.for_plots = gyro
        return 0.5 - 0.2 * ((gyro[:, :1] > 5) + (gyro[:, 1:2] > 5)) + 0 * gyro

    (controller := Forgetful(AIRFRAME, votes)).shapes = dict
    sample = {"gyro": np.array([[6.0, 6, 0]]), "setpoint": np.zeros((1, 3))}
    assert flown(as_export(controller, kind), [sample]) == pytest.approx(0.3)


def test_the_equations_of_motion_run_on_a_back_end_of_ones_own():
    backend = {"add": "({} + {})", "subtract": "({} - {})", "multiply": "({} * {})"}
    backend = {name: form.format for name, form in backend.items()} | {"negative": "(-{})".format}
    results = entries(dynamics.gyroscopic_acceleration(AIRFRAME, symbols("rate", (1, 3))))
    texts = evaluate(results, backend, {"rate": "pqr"})
    expected = dynamics.gyroscopic_acceleration(AIRFRAME, np.array([[1.0, 2, 3]]))[0]
    assert [eval(str(text), {"p": 1, "q": 2, "r": 3}) for text in texts] == pytest.approx(expected)
