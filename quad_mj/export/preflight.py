"""The trials in simulation that a controller must pass before it is written for a board."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from quad_mj.analysis.metrics import chatter
from quad_mj.common import QuadError
from quad_mj.sim import Conditions, World
from quad_mj.sim.airframe import mjcf
from quad_mj.sim.airframe import typical_values as estimates
from quad_mj.sim.plugin import rotor_spec
from quad_mj.sim.simulator import Simulator

STICKS = np.array([*np.eye(3), *-np.eye(3), [1, -1, 1]])  # one craft for each
GROUND_STICK_DEG_S, MOST_ON_GROUND, MOST_AT_IDLE = 30, 0.35, 0.2
FLIGHT_STICK_DEG_S, MOST_SHORTFALL = 200, 0.75
SPIKE_DEG_S, DROPOUT_S = 2000, 0.02  # a gyro's full scale, which the export's guard lets through
MOST_WOBBLE_DEG_S, MOST_DRIFT_DEG_S, MOST_CHATTER = 5, 10, 0.03
LAUNCH_S, MOVE_S, SETTLING_S, WATCHED_S = 0.05, 0.25, 0.45, 0.4
WATCHES = 8
USUAL_LAG_S = 0.035  # slower motors get longer
PLACES = ("at hover", "at zero throttle", "at full throttle")
PASSED = "It passed the preflight in simulation. It has not flown."


def check(controller: Any, conditions: Conditions) -> None:
    refuse(_faults(copy.deepcopy(controller), conditions))


def refuse(faults: Iterator[str]) -> None:
    """Raises a QuadError with the first fault."""
    try:
        fault = next(faults, None)
    except QuadError as error:
        fault = str(error)
    if fault:
        raise QuadError(f"the preflight failed, so nothing is written: {fault}")


def _faults(controller: Any, conditions: Conditions) -> Iterator[str]:
    if "collective" not in controller.inputs:
        yield (
            "it takes no throttle, so on the ground it would give the thrust of hover; "
            "train with experiment=flight"
        )
    real = replace(realistic(conditions), accelerometer="accel" in controller.inputs)
    yield from _on_the_ground(Crafts(controller, real, len(STICKS) * 2, is_held=True))
    for fault in _in_the_air(Crafts(controller, real, len(STICKS) * len(PLACES))):
        yield fault + conditions.airframe.is_ideal * (
            ", once its ideal airframe has a real craft's typical delay, noise and rotors; "
            "train or tune it on an airframe that has them"
        )


class Crafts:
    """Crafts under one controller. Held ones are on the ground, and cannot turn."""

    def __init__(self, controller: Any, real: Conditions, count: int, is_held: bool = False):
        self.controller, self.airframe, self.is_held = controller, real.airframe, is_held
        self.sim = Simulator(real, count, controller.dt, pinned=True)
        self.sim.seed(0)
        self.sim.reset(np.arange(count), 0.0 if is_held else self.airframe.hover_speed)
        self.sim.read_gyro(np.arange(count))
        self.sticks = np.resize(STICKS, (count, 3))
        self.pace = max(self.airframe.motor_lag / USUAL_LAG_S, 1) ** 0.5
        controller.reset(count)

    def fly(self, seconds: float, stick_deg_s: Any, collective: Any) -> tuple[np.ndarray, ...]:
        """The rates in deg/s, and the throttles, each as (ticks, crafts, …)."""
        setpoint, rates, throttles = np.radians(stick_deg_s) * self.sticks, [], []
        for _ in range(self.ticks(seconds)):
            throttles.append(self.answer(self.sim.gyro, setpoint, collective))
            self.step(throttles[-1])
            rates.append(np.degrees(self.sim.rate))
        return np.array(rates), np.array(throttles)

    def answer(self, gyro: np.ndarray, setpoint: np.ndarray, collective: Any) -> np.ndarray:
        given = {"gyro": gyro, "setpoint": setpoint, "rotor_speed": self.sim.rotor_speed}
        given["collective"] = collective * np.ones(len(gyro))
        if "accel" in self.controller.inputs:
            given["accel"] = self.sim.read_accelerometer()
        with np.errstate(all="ignore"):
            throttle = self.controller(**{x: given[x].copy() for x in self.controller.inputs})
        if not np.isfinite(throttle).all():
            raise QuadError("its throttles are not all finite")
        return np.clip(throttle, 0, 1)

    def step(self, throttle: np.ndarray) -> None:
        self.sim.step(throttle)
        self.sim.check()
        if self.is_held:
            self.sim.rate[:] = 0
            self.sim.read_gyro(np.arange(len(throttle)))

    def ticks(self, seconds: float) -> int:
        return max(round(seconds / self.controller.dt), 2)


def _on_the_ground(crafts: Crafts) -> Iterator[str]:
    """Half of them have just been armed, and half have hopped and landed."""
    crafts.fly(LAUNCH_S, 0, np.repeat([0, crafts.airframe.hover_throttle], len(STICKS)))
    crafts.fly(SETTLING_S, 0, 0)
    _, pushed = crafts.fly(1, GROUND_STICK_DEG_S, 0)
    if pushed.max() > MOST_ON_GROUND:
        yield (
            f"on the ground it winds up: at zero throttle, {GROUND_STICK_DEG_S} deg/s of stick "
            f"takes a motor to {pushed.max():.0%}"
        )
    _, centred = crafts.fly(WATCHED_S, 0, 0)
    if (idle := centred[len(centred) // 2 :].mean(axis=0).max()) > MOST_AT_IDLE:
        yield f"on the ground it does not idle: with the sticks centred a motor stays at {idle:.0%}"


def _in_the_air(crafts: Crafts) -> Iterator[str]:
    """At each throttle: a move of the sticks, and then bad samples. It must settle after both."""
    hover, move_s = crafts.airframe.hover_throttle, MOVE_S * crafts.pace
    collective = np.repeat([hover, 0, 1], len(STICKS))
    reachable = np.degrees(crafts.airframe.authority) * move_s / 4
    stick_deg_s = np.minimum(FLIGHT_STICK_DEG_S, reachable)
    crafts.fly(LAUNCH_S, 0, hover)
    rates, _ = crafts.fly(move_s, stick_deg_s, collective)
    yield from _unsettled(crafts, collective, "")
    progress = (rates / stick_deg_s * crafts.sticks).sum(axis=2) / abs(crafts.sticks).sum(axis=1)
    for place, shortfall in _worst(1 - progress.max(axis=0)):
        if shortfall > MOST_SHORTFALL:
            yield f"{place} it does not follow the sticks, and falls {shortfall:.0%} short"

    held = crafts.sim.throttle.copy()
    for _ in range(crafts.ticks(DROPOUT_S)):  # as the export answers samples that are not finite
        crafts.step(held)
    spike = np.radians(SPIKE_DEG_S) * crafts.sticks
    crafts.step(crafts.answer(spike, np.zeros_like(spike), collective))
    yield from _unsettled(crafts, collective, "after a bad sample ")


def _unsettled(crafts: Crafts, collective: np.ndarray, when: str) -> Iterator[str]:
    """A ringing gets time to die away, as that of Betaflight's defaults at full throttle needs."""
    crafts.fly(SETTLING_S * crafts.pace, 0, collective)
    for _ in range(WATCHES):
        rates, throttles = crafts.fly(WATCHED_S * crafts.pace, 0, collective)
        yield from (when + fault for fault in _drifts(rates))
        if not (faults := list(_oscillations(rates, throttles, crafts.controller.dt))):
            return
    yield when + faults[0]


def _drifts(rates: np.ndarray) -> Iterator[str]:
    drift = abs(rates.mean(axis=0))
    for place, most in _worst(drift * (drift > rates.std(axis=0))):
        if most > MOST_DRIFT_DEG_S:
            yield f"{place} it winds up, and turns at {most:.0f} deg/s with the sticks centred"


def _oscillations(rates: np.ndarray, throttles: np.ndarray, dt: float) -> Iterator[str]:
    for place, wobble in _worst(rates.std(axis=0)):
        if wobble > MOST_WOBBLE_DEG_S:
            yield f"{place} it oscillates, by {wobble:.0f} deg/s"
    for place, change in _worst(chatter(throttles) * 0.001 / dt):
        if change > MOST_CHATTER:
            yield f"{place} its motors oscillate, by {change:.0%} of their range in each ms"


def _worst(values: np.ndarray) -> Iterator[tuple[str, float]]:
    """The largest at each throttle, of values with a row for each craft."""
    return zip(PLACES, values.reshape(len(PLACES), -1).max(axis=1), strict=True)


def realistic(conditions: Conditions) -> Conditions:
    """Real rotors, delay and gyro noise, in calm air: rough air would hide a wobble."""
    spec = mjcf.parse(with_real_effects(conditions).mjcf)
    if numeric := spec.numeric("rough_air_deg_s2"):
        spec.delete(numeric)
    return replace(conditions, mjcf=mjcf.to_xml(spec), world=World(), threads=1)


def with_real_effects(conditions: Conditions) -> Conditions:
    """An ideal airframe gets the typical effects for its size."""
    if not (airframe := conditions.airframe).is_ideal:
        return conditions
    spec = mjcf.parse(conditions.mjcf)
    user = rotor_spec.user_values(spec.compile())
    craft = estimates.layout(airframe.rotor_pos) | {"mass_kg": airframe.mass, "rotor_drag_1_s": 0}
    for rotor, actuator in enumerate(spec.actuators):
        known = {key: values[rotor] for key, values in user.items() if values[rotor]}
        known = {key: value for key, value in known.items() if key not in estimates.REAL}
        known |= craft | {"motor_lag_s": airframe.lag[rotor]}
        typical = known | estimates.estimate(known)
        rotor_spec.set_values(actuator, typical, spec.option.timestep)
    spec.nuser_actuator = max(len(actuator.userdata) for actuator in spec.actuators)
    if numeric := spec.numeric("gyro_noise_deg_s"):
        spec.delete(numeric)
    spec.add_numeric(name="gyro_noise_deg_s", size=1, data=[typical["gyro_noise_deg_s"]])
    return replace(conditions, mjcf=mjcf.to_xml(spec))
