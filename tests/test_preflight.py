"""The trials that a controller must pass before it is written for a board."""

import re
from pathlib import Path

import numpy as np
import pytest

from quad_mj.common.errors import QuadError
from quad_mj.export import preflight
from quad_mj.export.preflight import realistic
from quad_mj.runs.run import Run
from quad_mj.sim import dynamics
from quad_mj.sim.arrays import to_body
from quad_mj.tasks.track.preflight import faults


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


class Cascade:
    """A plain controller for free flight, whose settings a test can spoil."""

    task, dt, preview_s = "track", 0.01, ()
    inputs = ("pos", "vel", "quat", "gyro", "ref_pos", "ref_yaw")

    def __init__(self, airframe, **spoilt):
        sound = {"stiffness": 10, "damping": 5, "tilting": 7, "turning": 3}
        vars(self).update(sound | {"airframe": airframe, "rate": 20, "dither": 0} | spoilt)

    def reset(self, count):
        pass

    def __call__(self, pos, vel, quat, gyro, ref_pos, ref_yaw):
        frame, error = self.airframe, ref_pos - pos
        self.dither = -self.dither
        wanted = self.stiffness * error - self.damping * vel
        x, y, z = to_body(quat, wanted + np.array([0, 0, 9.81])).T
        yaw = ref_yaw - 2 * np.arctan2(quat[:, 3], quat[:, 0])
        rate = [-self.tilting * y / 9.81, self.tilting * x / 9.81, self.turning * np.sin(yaw)]
        torque = (self.rate * (np.transpose(rate) - gyro) * (1, 1, 0.3)) @ frame.inertia
        squared = np.column_stack([frame.mass * z, torque]) @ frame.mixer.T
        return dynamics.throttle_for(frame, np.sqrt(squared.clip(0))) + self.dither


def free_flight_faults(lateness_s=0, **spoilt):
    conditions = realistic(Run.find("rate/pid").conditions)
    return faults(Cascade(conditions.airframe, **spoilt), conditions, lateness_s)


def test_a_sound_controller_passes_in_free_flight_unless_its_estimate_is_very_late():
    assert not list(free_flight_faults())
    assert list(free_flight_faults(lateness_s=0.15))


@pytest.mark.parametrize(
    ("spoilt", "cause"),
    [
        ({"tilting": -7}, "in a hover it turns over or flies away"),
        ({"damping": 1.5, "stiffness": 7}, "towards a target 7 m away it reaches"),
        ({"rate": 50}, "with longer delays it oscillates"),
        ({"stiffness": 3}, "in a hover it stays 0.\\d+ m off"),
        ({"turning": 0.1}, "in a hover its yaw stays"),
        ({"dither": 0.06}, "in a hover its motors chatter, by 12%"),
    ],
)
def test_each_check_in_free_flight_can_fail(spoilt, cause):
    with pytest.raises(QuadError, match=f"nothing is written: {cause}"):
        preflight.refuse(free_flight_faults(**spoilt))
