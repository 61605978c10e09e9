"""The numbers of an airframe that a log determines, and how each is fitted."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from quad_mj.logs.fit import instruments as estimation
from quad_mj.logs.fit import layout, prediction
from quad_mj.logs.fit.airborne import TYPICAL_G, TYPICAL_THRUST_CURVE, Flight
from quad_mj.logs.fit.instruments import Channel
from quad_mj.logs.fit.motion import Motion, block_means, delayed, slope, smoothed
from quad_mj.sim.airframe.fit_record import YAW_INERTIA_SHARE
from quad_mj.sim.airframe.nominal import GRAVITY, Airframe
from quad_mj.sim.airframe.sheet import Sheet

BAND_HZ = (4, 40)  # rough air is strongest below this, and gyro noise above
STEPS = 4  # in a row of angular acceleration
SETPOINT_LAGS = [-1, 0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 28]  # in rows
MOTION_LAGS = [-10, -5, 0, 5, 15]
LARGE_SPEED_ERROR = 0.05  # of the top speed
Values = dict[str, float]


class Prior(NamedTuple):
    """What is expected of a number before the log is seen."""

    typical: float
    spread: float  # one standard deviation: of the number, or of its logarithm
    low: float
    high: float
    is_logarithmic: bool = False

    @classmethod
    def about(cls, typical: float, spread: float, factor: float = 30) -> "Prior":
        return cls(typical, spread, typical / factor, typical * factor, True)

    def value(self, standard: float) -> float:
        change = self.spread * standard
        return self.typical * np.exp(change) if self.is_logarithmic else self.typical + change

    def standard(self, value: float) -> float:
        change = np.log(value / self.typical) if self.is_logarithmic else value - self.typical
        return change / self.spread


@dataclass(frozen=True)
class Problem:
    """The flights of a craft whose mass and arm are known."""

    flights: list[Flight]
    mass: float
    arm: float

    @cached_property
    def motion(self) -> Motion:
        return Motion.joined([flight.motion for flight in self.flights])

    @cached_property
    def flying(self) -> np.ndarray:
        return np.concatenate([flight.flying for flight in self.flights])

    @cached_property
    def logs(self) -> np.ndarray:
        """(k, flights): which of them each step is from."""
        lengths = [len(flight.flying) for flight in self.flights]
        return np.eye(len(lengths), dtype=bool).repeat(lengths, axis=0)

    @cached_property
    def layout(self) -> tuple[np.ndarray, np.ndarray]:
        return layout.find(self.motion, self.flying)

    @cached_property
    def battery(self) -> tuple[float, np.ndarray] | tuple[None, None]:
        if self.motion.voltage is None:
            return None, None
        return prediction.battery(self.motion, self.flying, self.logs)

    @cached_property
    def typical(self) -> dict:
        """A sheet's estimates for a craft of this size that hovers as this one does."""
        hover = np.median(self.motion.motors[self.flying].mean(axis=1))
        known = {"max_thrust_n": self.mass * GRAVITY / 4 / max(hover, 0.1) ** TYPICAL_THRUST_CURVE}
        return known | Sheet.model_construct(mass_kg=self.mass, arm_m=self.arm, **known).estimated()

    @cached_property
    def priors(self) -> dict[str, Prior]:
        typical, rpm = self.typical, self.motion.rpm
        roll, pitch, _ = typical["inertia_kg_m2"]
        centre = Prior(0, 0.05 * self.arm, -0.3 * self.arm, 0.3 * self.arm)  # of mass
        priors = {
            "motor_lag_s": Prior(typical["motor_lag_s"], 1, 0.003, 0.5, True),
            "lag_ratio": Prior(1.5, 0.3, 1 if rpm is None else 0.3, 4, True),
            "speed_curve": Prior(typical["speed_curve"], 0.2, 0.35, 1.9),
            "max_thrust_n": Prior.about(typical["max_thrust_n"], 1),
            "max_torque_n_m": Prior.about(typical["max_torque_n_m"], 1, 15),
            "roll_inertia": Prior.about(roll, 1),
            "pitch_over_roll": Prior.about(pitch / roll, 0.3, 4),
            "rotor_inertia_kg_m2": Prior.about(typical["rotor_inertia_kg_m2"], 1.5, 300),
            "centre_x": centre,
            "centre_y": centre,
            "delay_s": Prior(typical["delay_s"], 0.005, 0, 0.05),
            "accel_delay_s": Prior(0.015, 0.02, -0.01, 0.1),
        }
        if self.motion.voltage is None:
            priors["battery_sag"] = Prior(typical["battery_sag"], 0.1, 0, 0.44)
        if self.motion.accel is None:
            del priors["max_thrust_n"], priors["accel_delay_s"]
        if rpm is not None:
            hover_speed = np.sqrt(self.mass * GRAVITY / 4 / typical["max_thrust_n"])
            priors["max_rpm"] = Prior.about(np.median(rpm[self.flying]) / hover_speed, 1)
            priors["rpm_delay_s"] = Prior(0.003, 0.005, -0.005, 0.05)
        return priors

    @cached_property
    def fixed(self) -> Values:
        """What stands in for the numbers that have no prior."""
        typical = {key: self.typical[key] for key in ("max_rpm", "max_thrust_n")}
        return typical | {"battery_sag": self.battery[0] or 0.0}

    def airframe(self, values: Values) -> Airframe:
        directions, yaw_signs = self.layout
        x, y = (self.arm * directions - (values["centre_x"], values["centre_y"])).T
        roll, thrust = values["roll_inertia"], values["max_thrust_n"]
        pitch = roll * values["pitch_over_roll"]
        each = np.ones(4)
        return Airframe(
            name="",
            mass=self.mass,
            inertia=np.diag([roll, pitch, YAW_INERTIA_SHARE * (roll + pitch)]),
            rotor_pos=np.column_stack([x, y, 0 * each]),
            wrench=np.array(
                [thrust * each, thrust * y, -thrust * x, values["max_torque_n_m"] * yaw_signs]
            ),
            lag=values["motor_lag_s"] * each,
            lag_ratio=values["lag_ratio"] * each,
            max_rpm=values["max_rpm"] * each,
            rotor_inertia=values["rotor_inertia_kg_m2"] * each,
            speed_curve=values["speed_curve"],
            battery_sag=values["battery_sag"],
            delay=values["delay_s"],
        )

    def speeds(self, airframe: Airframe) -> np.ndarray:
        """(k, 4), before the delay. Most numbers leave them alone, so the latest are kept."""
        key = (airframe.lag[0], airframe.lag_down[0], airframe.speed_curve, airframe.battery_sag)
        known = self._known_speeds
        if key not in known:
            known[key] = prediction.rotor_speeds(airframe, self.motion.motors, self.battery[1])
            if len(known) > len(key) + 1:
                del known[next(iter(known))]
        return known[key]

    def values(self, standard: np.ndarray) -> Values:
        pairs = zip(self.priors.items(), standard, strict=True)
        values = self.fixed | {key: float(prior.value(x)) for (key, prior), x in pairs}
        if self.motion.accel is None:  # over a flight, the rotors bear about the weight
            mean_square = np.mean(self.speeds(self.airframe(values))[self.flying] ** 2)
            values["max_thrust_n"] = float(TYPICAL_G * self.mass * GRAVITY / 4 / mean_square)
        return values

    def solve(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The standardised numbers that fit the chosen steps, and their covariance."""
        low, high = np.transpose(
            [(p.standard(p.low), p.standard(p.high)) for p in self.priors.values()]
        )
        return estimation.solve(self._errors, self._channels, chosen, (low, high))

    @cached_property
    def _channels(self) -> list[Channel]:
        """Those of `_errors`: angular acceleration, thrust, and the speed of each rotor."""
        turning = [Channel(STEPS, BAND_HZ, self._instruments(axis)) for axis in range(3)]
        rotors = [] if self.motion.rpm is None else [Channel(steps=8)] * 4
        thrust = [] if self.motion.accel is None else [Channel(steps=100)]
        return [*turning, *thrust, *rotors]

    def _instruments(self, axis: int) -> np.ndarray:
        """The pilot's recent moves, also scaled by the throttle, as the rotors' response is."""
        if self.motion.setpoint.size:
            moves, lags = slope(self.motion.setpoint[:, axis]), SETPOINT_LAGS
        else:  # the large, slow part of the motion is mostly the pilot's doing
            moves = slope(smoothed(smoothed(self.motion.gyro[:, axis], 0.08), 0.08))
            small = 2 * np.median(np.abs(moves[self.flying]))
            moves, lags = moves - np.clip(moves, -small, small), MOTION_LAGS
        moves = block_means(moves, STEPS)
        throttle = block_means(smoothed(self.motion.motors.mean(axis=1), 0.5), STEPS)
        recent = np.column_stack([np.roll(moves, lag) for lag in lags])
        thrust = [throttle**2] * (axis < 2)  # shows where the centre of mass is
        return np.column_stack([recent, recent * throttle[:, None], *thrust])

    def _errors(self, standard: np.ndarray) -> list[np.ndarray]:
        values, motion = self.values(standard), self.motion
        airframe = self.airframe(values)
        speeds = self.speeds(airframe)
        turning = prediction.angular_acceleration(airframe, speeds, motion.gyro)
        errors = list((motion.angular_acceleration - turning).T)
        if motion.accel is not None:
            thrust = prediction.specific_thrust(airframe, speeds)
            errors.append(motion.accel - delayed(thrust, values["accel_delay_s"]))
        if motion.rpm is not None:
            misses = motion.rpm / airframe.max_rpm - delayed(speeds, values["rpm_delay_s"])
            # Telemetry has glitches, so a large miss counts by its logarithm.
            errors += list((np.arcsinh(misses / LARGE_SPEED_ERROR) * airframe.max_rpm).T)
        return errors

    @cached_property
    def _known_speeds(self) -> dict[tuple, np.ndarray]:
        return {}
