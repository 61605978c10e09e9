"""The numbers of an airframe that a log determines, and how each is fitted.

What an airframe would have done under the log's commands follows from `sim.dynamics`.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from quad_mj.logs.fit import instruments
from quad_mj.logs.fit.airborne import TYPICAL_G, TYPICAL_THRUST_CURVE, Flight, unfit
from quad_mj.logs.fit.instruments import Channel
from quad_mj.logs.fit.motion import DT, Motion, band_passed, block_means, delayed, slope, smoothed
from quad_mj.sim import GRAVITY, Airframe, dynamics
from quad_mj.sim.airframe.fit_record import YAW_INERTIA_SHARE
from quad_mj.sim.airframe.sheet import Sheet

BAND_HZ = (4, 40)  # rough air is strongest below this, and gyro noise above
STEPS = 4  # in a row of angular acceleration
SETPOINT_LAGS = [-1, 0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 28]  # in rows
MOTION_LAGS = [-10, -5, 0, 5, 15]
LARGE_SPEED_ERROR = 0.05  # of the top speed
Values = dict[str, float]
SETTLING_LAGS = 7  # after so many, a rotor has forgotten all but 0.1% of its first speed
TYPICAL_LAG_S = 0.03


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


class Problem:
    """The flights of a craft whose mass and arm are known."""

    def __init__(self, flights: list[Flight], mass: float, arm: float) -> None:
        self.flights, self.mass, self.arm = flights, mass, arm
        self.motion = Motion.joined([flight.motion for flight in flights])
        self.flying = np.concatenate([flight.flying for flight in flights])
        lengths = [len(flight.flying) for flight in flights]
        self.logs = np.eye(len(flights), dtype=bool).repeat(lengths, axis=0)  # (k, flights)
        self.directions, self.yaw_signs = _layout(self.motion, self.flying)
        sag, self.supply = self._battery()
        # A sheet's estimates for a craft of this size that hovers as this one does.
        hover = np.median(self.motion.motors[self.flying].mean(axis=1))
        known = {"max_thrust_n": mass * GRAVITY / 4 / max(hover, 0.1) ** TYPICAL_THRUST_CURVE}
        typical = known | Sheet.model_construct(mass_kg=mass, arm_m=arm, **known).estimated()
        self.priors = self._priors(typical)
        self.fixed = typical | {"battery_sag": sag}  # stand in for the numbers that have no prior
        self._known_speeds: dict[tuple, np.ndarray] = {}

    def _battery(self) -> tuple[float, np.ndarray | None]:
        """The sag at full throttle, and the voltage (k, 1) as a share of its median unloaded."""
        if (voltage := self.motion.voltage) is None:
            return 0.0, None
        load, logs, flying = (self.motion.motors**2).mean(axis=1), self.logs, self.flying
        used = np.cumsum(load) / load.sum()
        # voltage = rest − resistance × load × voltage. Each log has a charge of its own, and the
        # rest voltage falls as that is used.
        terms = np.column_stack([logs, logs * used[:, None], -load * voltage])
        resistance = np.clip(np.linalg.lstsq(terms[flying], voltage[flying])[0][-1], 0, 0.8)
        rest = np.median((voltage * (1 + resistance * load))[flying])
        return resistance / (1 + resistance), np.maximum(voltage[:, None], 0) / rest

    def _priors(self, typical: dict) -> dict[str, Prior]:
        rpm = self.motion.rpm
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

    def airframe(self, values: Values) -> Airframe:
        x, y = (self.arm * self.directions - (values["centre_x"], values["centre_y"])).T
        roll, thrust = values["roll_inertia"], values["max_thrust_n"]
        pitch = roll * values["pitch_over_roll"]
        each, torque = np.ones(4), values["max_torque_n_m"] * self.yaw_signs
        return Airframe(
            name="",
            mass=self.mass,
            inertia=np.diag([roll, pitch, YAW_INERTIA_SHARE * (roll + pitch)]),
            rotor_pos=np.column_stack([x, y, 0 * each]),
            wrench=np.array([thrust * each, thrust * y, -thrust * x, torque]),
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
            known[key] = rotor_speeds(airframe, self.motion.motors, self.supply)
            if len(known) > len(key) + 1:
                del known[next(iter(known))]
        return known[key]

    def turning(self, airframe: Airframe) -> np.ndarray:
        """(k, 3): the angular acceleration that the commands would have given this airframe."""
        speeds = delayed(self.speeds(airframe), airframe.delay)
        return dynamics.angular_acceleration(airframe, self.motion.gyro, speeds, slope(speeds))

    def thrust(self, values: Values) -> np.ndarray:
        """(k,): what the accelerometer would have read along z."""
        airframe = self.airframe(values)
        thrust = self.speeds(airframe) ** 2 @ airframe.wrench[0] / airframe.mass
        return delayed(thrust, values.get("accel_delay_s", 0))

    def values(self, standard: np.ndarray) -> Values:
        pairs = zip(self.priors.items(), standard, strict=True)
        values = self.fixed | {key: float(prior.value(x)) for (key, prior), x in pairs}
        if self.motion.accel is None:  # over a flight, the rotors bear about the weight
            mean_square = np.mean(self.speeds(self.airframe(values))[self.flying] ** 2)
            values["max_thrust_n"] = float(TYPICAL_G * self.mass * GRAVITY / 4 / mean_square)
        return values

    def solve(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The standardised numbers that fit the chosen steps, and their covariance."""
        bounds = [(p.standard(p.low), p.standard(p.high)) for p in self.priors.values()]
        # Those of `_errors`: angular acceleration, thrust, and the speed of each rotor.
        channels = [Channel(chosen, STEPS, BAND_HZ, self._instruments(axis)) for axis in range(3)]
        if self.motion.accel is not None:
            channels.append(Channel(chosen, steps=100))
        if self.motion.rpm is not None:
            channels += [Channel(chosen, steps=8) for _ in range(4)]
        return instruments.solve(self._errors, channels, np.transpose(bounds))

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
        errors = list((motion.angular_acceleration - self.turning(airframe)).T)
        if motion.accel is not None:
            errors.append(motion.accel - self.thrust(values))
        if motion.rpm is not None:
            speeds = delayed(self.speeds(airframe), values["rpm_delay_s"])
            misses = motion.rpm / airframe.max_rpm - speeds
            # Telemetry has glitches, so a large miss counts by its logarithm.
            errors += list((np.arcsinh(misses / LARGE_SPEED_ERROR) * airframe.max_rpm).T)
        return errors


def rotor_speeds(airframe: Airframe, motors: np.ndarray, supply: np.ndarray | None) -> np.ndarray:
    """(k, 4), before the delay. `supply` is the measured voltage, which replaces the model's sag.

    The log is cut into pieces that run side by side, each after a run-in over the piece before.
    """
    if supply is not None:
        airframe, motors = replace(airframe, battery_sag=0), motors * supply
    longest_lag = max(airframe.lag.max(), airframe.lag_down.max())
    length = 2 ** int(np.ceil(np.log2(SETTLING_LAGS * longest_lag / DT)))
    padding = ((length, -len(motors) % length), (0, 0))
    targets = np.pad(dynamics.steady_speed(airframe, motors), padding, "edge")
    pieces = np.asfortranarray(targets.reshape(-1, length, 4).transpose(0, 2, 1))
    targets = pieces.transpose(2, 0, 1)  # (step, piece, rotor), with the pieces' axis contiguous
    speed, speeds = targets[0, :-1], np.empty_like(targets[:, 1:])
    for target in targets[:, :-1]:
        speed = dynamics.lagged(airframe, speed, target, DT)
    for step, target in enumerate(targets[:, 1:]):
        speeds[step], speed = speed, dynamics.lagged(airframe, speed, target, DT)
    return speeds.transpose(1, 0, 2).reshape(-1, 4)[: len(motors)]


def _layout(motion: Motion, flying: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unit vectors (4, 2) to the rotors of a square X or +, and the signs of their yaw torques."""
    differences = motion.motors - motion.motors.mean(axis=1, keepdims=True)
    lagging = delayed(smoothed(differences, 2 * TYPICAL_LAG_S), TYPICAL_LAG_S)
    commands, thrusts, turning = (
        band_passed(values * flying[:, None], (1, 10))[flying]
        for values in (differences, lagging, motion.angular_acceleration)
    )
    roll, pitch, _ = np.linalg.lstsq(thrusts, turning, rcond=1e-6)[0].T
    bearings = np.arctan2(roll * np.ptp(pitch), -pitch * np.ptp(roll))
    # Four arms at right angles agree on four times their bearing: 180° on an X, and 0 on a +.
    offset = np.pi / 4 * (np.cos(4 * bearings).sum() < 0)
    quarters = np.round((bearings - offset) / (np.pi / 2)) % 4
    if sorted(quarters) != [0, 1, 2, 3]:
        raise unfit("its motion does not follow its motors as a quadrotor's does")
    diagonals = (-1) ** quarters
    bearings = offset + quarters * np.pi / 2
    yaw_signs = diagonals * np.sign(((commands + thrusts) @ diagonals) @ turning[:, 2])
    return np.column_stack([np.cos(bearings), np.sin(bearings)]), yaw_signs
