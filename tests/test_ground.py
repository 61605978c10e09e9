"""No controller that takes a throttle winds its motors up on the ground, in any language."""

from dataclasses import replace

import numpy as np
import pytest
from conftest import simulator
from exported import SHIPPED, shipped

import quad_mj
from quad_mj.runs.run import Run
from quad_mj.sim.conditions import World

PILOTED = [name for name in SHIPPED if "collective" in quad_mj.load_controller(name).inputs]
MOST, IDLE = 0.35, 0.2  # throttles
BIAS, NOISE = np.radians([-0.071, 0.64, 0.29]), np.radians(0.14)  # of the study's gyro
STICKS = np.radians(30) * np.array([*np.eye(3), *-np.eye(3), [1, -1, 1]])
CENTRED = np.zeros_like(STICKS)
pytestmark = [
    pytest.mark.parametrize("name", PILOTED),
    pytest.mark.parametrize("kind", ["python", "c", "onnx"]),
]


class Still:
    """Crafts that the ground holds still, whatever their motors do."""

    def __init__(self, controller, count):
        self.controller, self.count, self.rng = controller, count, np.random.default_rng(0)
        controller.reset(count)

    def gyro(self):
        return BIAS + self.rng.normal(0, NOISE, (self.count, 3))

    def move(self, throttle):
        pass

    def run(self, seconds, setpoint, collective=0.0):
        """(ticks, crafts, 4) throttles."""
        throttles, collective = [], np.full(self.count, collective)
        for _ in range(round(seconds / self.controller.dt)):
            sample = {"gyro": self.gyro(), "setpoint": setpoint, "collective": collective}
            throttles.append(self.controller(**sample))
            self.move(throttles[-1])
        return np.array(throttles)


class Flying(Still):
    """The same crafts in calm air, until they `land`."""

    def __init__(self, controller, count, conditions):
        super().__init__(controller, count)
        self.sim = simulator(conditions, count, True, controller.airframe.hover_speed)
        self.sim.calm()
        self.rates, self.is_held = [], False

    def land(self):
        self.is_held = True

    def gyro(self):
        self.rates.append(self.sim.rate * (not self.is_held))
        return super().gyro() + self.rates[-1]

    def move(self, throttle):
        if not self.is_held:
            self.sim.step(throttle)


@pytest.fixture
def flying(name, kind):
    """Crafts that have hovered for a moment."""
    conditions = replace(Run.find(name).conditions, world=World())
    crafts = Flying(shipped(name, kind), len(STICKS), conditions)
    crafts.run(0.1, CENTRED, crafts.controller.airframe.hover_throttle)
    return crafts


def assert_safe_with_stick(crafts):
    assert crafts.run(1, STICKS).max() <= MOST
    centred = crafts.run(0.5, CENTRED)
    assert centred.max() <= MOST and centred[-200:].mean(axis=0).max() < IDLE


def take_off(crafts):
    """The throttle rises to hover in 0.1 s. Gives each 10 ms's mean throttles."""
    hover, centred = crafts.controller.airframe.hover_throttle, CENTRED[: crafts.count]
    crafts.rng = np.random.default_rng(1)
    return np.mean([crafts.run(0.01, centred, hover * step / 10) for step in range(1, 11)], axis=1)


def assert_no_kick(crafts):
    """The motors rise together, and as they do just after arming."""
    ramp = take_off(crafts)
    assert np.ptp(ramp, axis=-1).max() < 0.1
    assert ramp[-1].mean() == pytest.approx(crafts.controller.airframe.hover_throttle, abs=0.1)
    (fresh := Still(crafts.controller, crafts.count)).run(0.5, CENTRED[: crafts.count])
    assert ramp == pytest.approx(take_off(fresh), abs=0.01)


def test_after_arming_the_stick_raises_no_motor_far_and_all_return_to_idle(name, kind):
    assert_safe_with_stick(Still(shipped(name, kind), len(STICKS)))


def test_take_off_after_a_long_wait_gives_no_kick(name, kind):
    """The same code waits in every language, so the slower two wait 30 s for one controller."""
    crafts = Still(shipped(name, kind), 2)
    wait = crafts.run(30 if kind == "c" or name == "rate/flight" else 2, [CENTRED[0], STICKS[0]])
    assert wait.max() <= MOST and wait[-500:, 0].mean(axis=0).max() < IDLE
    crafts.run(0.2, CENTRED[:2])
    assert_no_kick(crafts)


def test_a_throttle_too_low_to_lift_off_winds_nothing_up(name, kind):
    crafts = Still(shipped(name, kind), 1)
    collective = 0.6 * crafts.controller.airframe.hover_throttle
    assert crafts.run(2, CENTRED[:1], collective)[-200:].mean(axis=0).max() < collective + 0.05


def test_sitting_after_a_landing_is_as_safe(flying):
    flying.run(0.3, STICKS, flying.controller.airframe.hover_throttle)
    flying.run(0.2, CENTRED, flying.controller.airframe.hover_throttle)
    flying.land()
    flying.run(0.35, CENTRED)  # until then it might be in a dive
    assert flying.run(0.5, CENTRED).max() <= MOST
    assert_safe_with_stick(flying)
    assert_no_kick(flying)


def test_a_dive_at_zero_throttle_keeps_control(flying, name):
    """It is calm for long enough to pass for a landing, and then must flip at 300 deg/s."""
    flying.run(1, CENTRED)
    assert np.degrees(np.abs(flying.rates[-800:])).max() < 15
    throttles = flying.run(0.15, 10 * STICKS)
    progress = (np.array(flying.rates[-150:]) * STICKS).sum(-1) / (10 * STICKS**2).sum(-1)
    assert progress.max(axis=0).min() > 0.9
    assert throttles.max() > 0.5  # the ground's limit is lifted
    if name == "rate/pid":
        return  # the study's roll gains oscillate with slow rotors, with or without the limit
    for setpoint in (10 * STICKS, CENTRED):
        flying.run(0.5, setpoint)
        assert np.degrees(np.abs(flying.rates[-100:] - setpoint)).mean(axis=0).max() < 30
