"""From a flight log to an airframe, with the uncertainty of its numbers and a held-out score."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import approx_fprime

from quad_mj.common import QuadError
from quad_mj.common.checking import checked
from quad_mj.logs.fit import airborne, disturbances
from quad_mj.logs.fit.identification import YAW_INERTIA_SHARE, Problem
from quad_mj.logs.fit.motion import DT, band_passed
from quad_mj.sim import Airframe
from quad_mj.sim.airframe import fit_record, refusals
from quad_mj.sim.airframe.sheet import Sheet, build

BLOCK_S = 4
MAX_DOUBT = 0.3  # the relative deviation past which a number that matters is not known
_MUST_BE_KNOWN = ("motor_lag_s", "max_thrust_n", "roll_inertia")
_FITTED: dict[str, Callable[[Airframe], Any]] = {  # by their keys in a sheet
    "inertia_kg_m2": lambda airframe: np.diag(airframe.inertia),
    "max_thrust_n": lambda airframe: airframe.wrench[0, 0],
    "max_torque_n_m": lambda airframe: abs(airframe.wrench[3, 0]),
    "max_rpm": lambda airframe: airframe.max_rpm[0],
    "motor_lag_s": lambda airframe: airframe.lag[0],
    "motor_lag_down_s": lambda airframe: airframe.lag_down[0],
    "rotor_inertia_kg_m2": lambda airframe: airframe.rotor_inertia[0],
    "speed_curve": lambda airframe: airframe.speed_curve,
    "battery_sag": lambda airframe: airframe.battery_sag,
    "delay_s": lambda airframe: airframe.delay,
}


class Fit:
    """A problem's solution, and what follows from it."""

    def __init__(self, problem: Problem) -> None:
        self.problem, motion = problem, problem.motion
        self.standard, self.covariance = problem.solve(problem.flying)  # in the priors' deviations
        self.values = problem.values(self.standard)
        # It has all the delay from a command to the logged gyro, and no disturbances.
        self.airframe = problem.airframe(self.values)
        self.speeds, self.thrust = problem.speeds(self.airframe), problem.thrust(self.values)
        self.unexplained = motion.angular_acceleration - problem.turning(self.airframe)
        self.held_out = problem.flying & (motion.time // BLOCK_S % 2 == 1)  # every second block
        # The gains of the last log that has any are taken to be on the craft now.
        self.header = next((x.log.header for x in problem.flights[::-1] if x.log.header), {})

    @cached_property
    def held_out_acceleration(self) -> tuple[np.ndarray, np.ndarray]:
        """Real and predicted, band-passed, from a second fit that saw only the other blocks."""
        problem = self.problem
        standard, _ = problem.solve(problem.flying & ~self.held_out)
        predicted = problem.turning(problem.airframe(problem.values(standard)))
        real, flying = problem.motion.angular_acceleration, problem.flying[:, None]
        return band_passed(real * flying), band_passed(predicted * flying)

    @cached_property
    def r2_held_out(self) -> np.ndarray:
        real, predicted = (values[self.held_out] for values in self.held_out_acceleration)
        return 1 - (real - predicted).var(axis=0) / real.var(axis=0)

    @cached_property
    def sheet(self) -> dict[str, Any]:
        """The airframe, under the keys of a sheet."""
        problem, airframe = self.problem, self.airframe
        throttle = float(np.median(problem.motion.motors[problem.flying]))
        cutoffs = disturbances.filter_cutoffs(self.header, throttle)
        vibration = np.sqrt((self.speeds**2).mean(axis=1)) / airframe.hover_speed
        noises = [
            disturbances.gyro_noise(flight, vibration[steps], cutoffs)
            for flight, steps in zip(problem.flights, problem.logs.T, strict=True)
        ]
        noise = np.average(noises, weights=[flight.flying.sum() for flight in problem.flights])
        air = disturbances.rough_air(self.unexplained, problem.motion.setpoint, problem.flying)
        filter_delay = float((1 / (2 * np.pi * cutoffs)).sum())  # well below the cutoffs
        rotors = zip(airframe.rotor_pos[:, :2].tolist(), airframe.spin, strict=True)
        return {
            "mass_kg": problem.mass,
            **{key: np.asarray(number(airframe)).tolist() for key, number in _FITTED.items()},
            "delay_s": max(airframe.delay - filter_delay, 0),
            "gyro_noise_deg_s": float(np.degrees(noise)),
            "gyro_filter_s": filter_delay,
            "rough_air_deg_s2": np.degrees(air).tolist(),
            "rotors": [{"position_m": position, "spin": spin} for position, spin in rotors],
        }

    @cached_property
    def deviations(self) -> dict[str, Any]:
        """One standard deviation of each fitted number of the sheet."""
        spreads = {key: self.deviation(number).tolist() for key, number in _FITTED.items()}
        return {key: value for key, value in spreads.items() if value}

    def deviation(self, number: Callable[[Airframe], Any]) -> np.ndarray:
        """Of any number, or numbers, that follow from the airframe."""
        problem = self.problem
        slopes = approx_fprime(self.standard, lambda x: number(problem.airframe(problem.values(x))))
        return np.sqrt((slopes @ self.covariance * slopes).sum(axis=-1))

    @cached_property
    def assumptions(self) -> list[str]:
        differ = len({str(flight.log.header) for flight in self.problem.flights}) > 1
        sentences = {
            f"Yaw inertia cannot be told from the yaw torques: it is taken as {YAW_INERTIA_SHARE} "
            "of roll plus pitch.": True,
            "With no rotor speeds in the log, max_rpm is a typical value, and only its product "
            "with the rotor inertia is fitted.": self.problem.motion.rpm is None,
            "With no header, the delay of the firmware's gyro filters is unknown, and delay_s "
            "includes it.": not self.header,
            "The logs' settings differ: those of the last are taken to be on the craft.": differ,
        }
        return [sentence for sentence, holds in sentences.items() if holds]

    def mjcf(self) -> str:
        """The airframe's file, with the header's tune and stretches of the flight.

        It is not named after the log, whose name often holds the craft's, a date and the board's.
        """
        text, problem = build(checked(Sheet, self.sheet | {"name": "fitted"})), self.problem
        if self.header:
            tune = "\n".join(f"{key}:{value}" for key, value in self.header.items())
            text = fit_record.with_text(text, fit_record.HEADER_ELEMENT, tune)
        collective = np.concatenate([flight.collective for flight in problem.flights])
        setpoint = problem.motion.setpoint
        cut = disturbances.excerpts(setpoint, collective, self.unexplained, problem.flying)
        return cut.added_to(text) if cut else text


def check_size(mass: float, arm: float) -> None:
    for name, value, low, high, unit, mistaken in (
        ("a mass", mass, 0.005, refusals.MAX_MASS_KG, "kg", "grams"),
        ("an arm", arm, 0.01, refusals.MAX_ARM_M, "m", "millimetres"),
    ):
        if not low <= value <= high:
            allowed = f"{low:g} to {high:g} {unit}"
            raise QuadError(f"{name} of {value:g} is not from {allowed}: is it in {mistaken}?")


def fit_flights(flights: list[airborne.Flight], mass: float, arm: float) -> Fit:
    """The craft that flew them, given its mass in kg and the distance to its rotors in m."""
    problem = Problem(airborne.worth_fitting(flights), mass, arm)
    found = Fit(problem)
    deviations = dict(zip(problem.priors, np.sqrt(np.diag(found.covariance)), strict=True))
    for key in (key for key in _MUST_BE_KNOWN if key in deviations):
        prior = problem.priors[key]
        is_inside = 1.01 * prior.low < found.values[key] < 0.99 * prior.high
        if deviations[key] * prior.spread > MAX_DOUBT or not is_inside:
            raise airborne.unfit(f"it leaves {key} unknown")
    if min(found.held_out.sum(), (problem.flying & ~found.held_out).sum()) * DT < 2:
        raise airborne.unfit("it has too little flight to test a fit on")
    return found
