"""No controller that takes a throttle winds its motors up on the ground, in any language."""

import mujoco
import numpy as np
import pytest
from exported import SHIPPED, shipped

import quad_mj

PILOTED = [name for name in SHIPPED if "collective" in quad_mj.load_controller(name).inputs]
MOST, IDLE = 0.35, 0.2  # throttles; rate/flight idles at 0.15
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
    """The same crafts in stock MuJoCo, far above the ground, until they `land`."""

    def __init__(self, controller, count, model):
        super().__init__(controller, count)
        self.model, self.rates, self.is_held = model, [], False
        self.model.opt.timestep = controller.dt
        self.crafts = [mujoco.MjData(model) for _ in range(count)]
        self.speed = np.full((count, 4), controller.airframe.hover_throttle)
        for craft in self.crafts:
            craft.qpos[2] = 1000

    def land(self):
        self.is_held = True

    def gyro(self):
        self.rates.append([craft.qvel[3:] * (not self.is_held) for craft in self.crafts])
        return super().gyro() + self.rates[-1]

    def move(self, throttle):
        lag = self.controller.airframe.motor_lag
        for craft, speed in zip(self.crafts * (not self.is_held), self.speed, strict=False):
            craft.ctrl[:] = craft.act[:] = speed**2
            mujoco.mj_step(self.model, craft)
        self.speed += (1 - np.exp(-self.controller.dt / lag)) * (throttle - self.speed)


@pytest.fixture
def flying(cli, name, kind):
    """Crafts that have hovered for a moment."""
    cli("export", name, "--format", "mjcf", "--out", ".")
    model = mujoco.MjModel.from_xml_path("airframe_stock.xml")
    crafts = Flying(shipped(name, kind), len(STICKS), model)
    crafts.run(0.1, CENTRED, crafts.controller.airframe.hover_throttle)
    return crafts


def assert_safe_with_stick(crafts):
    assert crafts.run(1, STICKS).max() <= MOST
    centred = crafts.run(0.5, CENTRED)
    assert centred.max() <= MOST and centred[-200:].mean(axis=0).max() < IDLE


def assert_no_kick(crafts, setpoint):
    """The throttle rises to hover in 0.1 s, and the motors rise together."""
    hover = crafts.controller.airframe.hover_throttle
    ramp = [crafts.run(0.01, setpoint, hover * step / 10) for step in range(1, 11)]
    assert np.ptp(np.mean(ramp, axis=1), axis=-1).max() < 0.05
    assert np.abs(ramp[-1].mean() - hover) < 0.1


def test_after_arming_the_stick_raises_no_motor_far_and_all_return_to_idle(name, kind):
    assert_safe_with_stick(Still(shipped(name, kind), len(STICKS)))


def test_take_off_after_a_long_wait_gives_no_kick(name, kind):
    """The same code waits in every language, so the slower two wait 30 s for one controller."""
    crafts = Still(shipped(name, kind), 2)
    wait = crafts.run(30 if kind == "c" or name == "rate/flight" else 2, [CENTRED[0], STICKS[0]])
    assert wait.max() <= MOST and wait[-500:, 0].mean(axis=0).max() < IDLE
    crafts.run(0.2, CENTRED[:2])
    assert_no_kick(crafts, CENTRED[:2])


def test_sitting_after_a_landing_is_as_safe(flying):
    flying.run(0.3, STICKS, flying.controller.airframe.hover_throttle)
    flying.run(0.2, CENTRED, flying.controller.airframe.hover_throttle)
    flying.land()
    assert flying.run(0.5, CENTRED)[100:].max() <= MOST
    assert_safe_with_stick(flying)
    assert_no_kick(flying, CENTRED)


def test_a_dive_at_zero_throttle_keeps_control(flying):
    """It is calm for long enough to pass for a landing, and then must follow a hard flip."""
    flying.run(1, CENTRED)
    assert np.degrees(np.abs(flying.rates[-800:])).max() < 15
    throttles = flying.run(0.6, 10 * STICKS)
    assert np.degrees(np.abs(flying.rates[-100:] - 10 * STICKS)).mean(axis=0).max() < 30
    assert throttles.max() > 0.5  # the ground's limit is lifted
    flying.run(0.6, CENTRED)
    assert np.degrees(np.abs(flying.rates[-100:])).mean(axis=0).max() < 30
