"""A bad sample costs an exported controller one step at most."""

import numpy as np
import pytest
from exported import flown, shipped, wandering
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

NAMES = ["rate/flight", "rate/ppo_penalty", "rate/ddpg_pid", "rate/pid", "spiral/ppo_penalty"]
BAD = [np.nan, -np.nan, np.inf, -np.inf, 3e38, -1e20, 1e6]
pytestmark = pytest.mark.parametrize("kind", ["c", "fast_c", "onnx"])


def spoiled(sample, value):
    return {name: np.full_like(values, value) for name, values in sample.items()}


@pytest.mark.parametrize("name", NAMES)
def test_a_bad_entry_of_any_input_holds_the_throttles_and_leaves_no_trace(name, kind):
    controller = shipped(name, kind)
    samples = wandering(controller, 12, len(BAD))
    clean = flown(controller, samples)
    assert (clean[5] != clean[6]).any() and clean[5].any(axis=-1).all()
    for key, values in samples[0].items():
        for entry in np.ndindex(values.shape[1:]):
            bad = {name: x.copy() for name, x in samples[6].items()}
            bad[key][:, *entry] = BAD
            found = flown(controller, [*samples[:6], bad, *samples[6:]])
            assert np.array_equal(found, [*clean[:6], clean[5], *clean[6:]]), (key, entry)


def test_one_crafts_bad_sample_leaves_the_others_alone(kind):
    controller = shipped("rate/flight", kind)
    samples = wandering(controller, 10, 2)
    clean = flown(controller, samples)
    samples[4]["gyro"][0] = np.nan
    assert np.array_equal(flown(controller, samples)[:, 1], clean[:, 1])


@pytest.mark.parametrize("name", NAMES)
def test_after_a_tenth_of_a_second_the_motors_stop_and_it_starts_afresh(name, kind):
    controller = shipped(name, kind)
    samples, held = wandering(controller, 10, 2), round(0.1 / controller.dt)
    clean, bad = flown(controller, samples), spoiled(samples[0], np.nan)
    found = flown(controller, samples + [bad] * 3 * held + samples)
    assert (found[10 : 10 + held] == clean[-1]).all()
    assert (found[10 + held : -10] == 0).all()
    assert np.array_equal(found[-10:], clean)


def test_bad_samples_that_are_not_in_a_row_never_stop_the_motors(kind):
    controller = shipped("rate/flight", kind)
    samples = wandering(controller, 150, 2)
    mixed = [each for sample in samples for each in (sample, spoiled(sample, np.inf))]
    assert np.array_equal(flown(controller, mixed)[1::2], flown(controller, samples))


def test_a_bad_first_sample_leaves_the_motors_off(kind):
    controller = shipped("rate/ppo_penalty", kind)
    assert not flown(controller, [spoiled(wandering(controller, 1, 1)[0], np.nan)]).any()


@pytest.mark.parametrize("name", ["rate/flight", "rate/pid"])
def test_a_collective_out_of_range_is_clamped(name, kind):
    controller = shipped(name, kind)
    samples = wandering(controller, 50, 4)
    beyond, at_ends = (
        flown(controller, [sample | {"collective": np.array(ends)} for sample in samples])
        for ends in ([-5, -0.01, 1.01, 5], [0.0, 0, 1, 1])
    )
    assert np.array_equal(beyond, at_ends) and at_ends[:, 2:].max() > 0.9


@pytest.mark.parametrize("name", ["rate/flight", "rate/ddpg_pid", "spiral/ppo_penalty"])
@given(data=st.data())
def test_throttles_are_from_0_to_1_whatever_the_inputs_and_the_memory(name, kind, data):
    controller = shipped(name, kind)
    controller.reset(1)
    if data.draw(st.booleans()):
        controller.memory = data.draw(arrays(np.float32, controller.memory.shape)).copy()
    numbers = data.draw(st.sampled_from([st.floats(width=32), st.floats(-2, 2, width=32)]))
    for sample in wandering(controller, 3, 1):
        drawn = {
            k: data.draw(arrays(np.float32, x.shape, elements=numbers)) for k, x in sample.items()
        }
        throttle = controller(**drawn)
        assert ((throttle >= 0) & (throttle <= 1)).all()


def test_a_memory_that_is_not_finite_heals(kind):
    controller = shipped("rate/ppo_penalty", kind)
    samples = wandering(controller, 5, 1)
    clean = flown(controller, samples)
    controller.memory[:] = np.nan
    assert not controller(**samples[0]).any()
    assert np.array_equal([controller(**sample) for sample in samples], clean)
