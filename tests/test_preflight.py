"""The trials that a controller must pass before it is written for a board."""

import re
from pathlib import Path

import numpy as np
import pytest

from quad_mj.common.errors import QuadError
from quad_mj.export import preflight
from quad_mj.export.preflight import realistic
from quad_mj.runs.run import Run


class Faulty:
    """Betaflight's controller, with a fault between its inputs and its throttles."""

    def __init__(self, fault):
        self.fault, self.inner = fault, Run.find("rate/betaflight").controller()
        self.dt, self.inputs, self.signs = 0.001, self.inner.inputs, self.inner.airframe.mixer_signs

    def reset(self, count):
        self.inner.reset(count)
        self.angle, self.widest, self.ticks = np.zeros((count, 3)), np.zeros((count, 1)), 0

    def __call__(self, gyro, setpoint, collective):
        self.gyro, self.setpoint, self.collective = gyro, setpoint, collective[:, None]
        self.angle, self.ticks = self.angle + self.dt * (setpoint - gyro), self.ticks + 1
        self.widest = np.maximum(self.widest, abs(gyro).max(axis=1, keepdims=True))
        return self.fault(self)

    def usual(self, gain=1, offset=0):
        gyro, setpoint = gain * self.gyro + offset, gain * self.setpoint
        return self.inner(gyro=gyro, setpoint=setpoint, collective=self.collective[:, 0])


FAULTS = {
    "on the ground it winds up": lambda x: x.usual() + x.angle @ x.signs.T,
    "on the ground it does not idle": lambda x: np.maximum(x.usual(), 0.3),
    "at hover it oscillates": lambda x: x.usual(gain=1 + 7 * (x.collective > 0)),
    "at hover its motors oscillate": lambda x: x.usual() + 0.02 * (-1) ** x.ticks,
    "at full throttle it oscillates": lambda x: x.usual(gain=1 + 3 * (x.collective > 0.9)),
    "at full throttle it winds up": lambda x: x.usual(offset=0.5 * (x.collective > 0.9)),
    "at zero throttle it does not follow": lambda x: x.usual() * (x.collective > 0),
    "after a bad sample at hover it winds up": lambda x: x.usual(offset=x.widest > 30),
    "its throttles are not all finite": lambda x: x.usual() + 0 * np.sqrt(30 - x.widest),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_each_check_of_the_preflight_can_fail(cause):
    with pytest.raises(QuadError, match=f"nothing is written: {cause}"):
        preflight.check(Faulty(FAULTS[cause]), Run.find("rate/betaflight").conditions)


def test_the_same_controller_without_a_fault_passes_and_is_left_as_it_was():
    preflight.check(sound := Faulty(Faulty.usual), Run.find("rate/betaflight").conditions)
    assert not hasattr(sound, "ticks")


def test_an_ideal_airframe_gets_typical_effects_and_a_real_one_keeps_its_own():
    ideal, real = (Run.find(f"rate/{name}").conditions for name in ("pid", "betaflight"))
    typical = realistic(ideal).airframe
    assert (typical.delay, typical.speed_curve, typical.battery_sag) == (0.005, 0.8, 0.2)
    assert typical.lag_ratio == pytest.approx([1.6] * 4) and typical.rotor_inertia.all()
    assert np.degrees(typical.gyro_noise) == pytest.approx(1)
    assert typical.wrench == pytest.approx(ideal.airframe.wrench)
    assert realistic(real).airframe.to_dict() == real.airframe.to_dict() | {"rough_air": [0] * 3}


@pytest.mark.parametrize(
    ("name", "kind", "layout", "cause"),
    [
        ("pid_tuned", "c", "betaflight", "oscillates.* typical delay"),
        ("pid_tuned", "onnx", "px4", "oscillates.* typical delay"),
        ("ppo_penalty", "c", "px4", "takes no throttle"),
    ],
)
def test_a_layout_refuses_the_racers_controllers(refused, name, kind, layout, cause):
    error = refused("export", f"rate/{name}", "--format", kind, "--layout", layout, "--out", "out")
    assert re.search(cause, error) and not list(Path().iterdir())
