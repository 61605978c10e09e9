"""A modest step from the gains that a pilot has flown, and whether it is worth taking.

The model lacks much of what I and D are for, so no gain may move far. Every second stretch of the
log is searched on, and the others judge the result.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.signal import lfilter

from quad_mj.analysis.metrics import chatter
from quad_mj.control.betaflight.controller import Betaflight, with_tune
from quad_mj.control.betaflight.tune import AXES, GAIN_NAMES, SHARED, TERMS, TypedGains
from quad_mj.sim import Airframe, Conditions, World
from quad_mj.sim.airframe.fit_record import Excerpts, excerpts_of, header_of
from quad_mj.sim.world import ROUGH_AIR_TIME_S
from quad_mj.tasks import fly
from quad_mj.tasks.rate import margins, pilot
from quad_mj.tasks.rate.commands import Commands
from quad_mj.tasks.rate.fleet import SAMPLE_S, RateFleet

LENGTH_MS = round((Excerpts.STEPS - 1) * Excerpts.dt / SAMPLE_S)
LEAD_IN_MS = 200  # is not scored: a controller that starts in mid-flight has empty filters
STRIDES = (0.5, 0.5, 0.4, 0.4, 0.3, 0.3, 0.2, 0.2, 0.2, 0.15, 0.1)  # the bounds are at ±1
LAST_STRIDES = 3  # in which an axis takes only its best move
FLIGHTS, JUDGING_FLIGHTS = 8, 32  # of each kind for a stride; made up, where there is no log
FEWEST_STRETCHES = 4
LEAST_MARGINS, WANTED_MARGINS = (1.3, 1), (1.4, 1)  # of gain, and of delay in ms
STEP_PENALTY = 0.004  # keeps a gain that hardly matters where it is
CUT_PENALTY = 0.02  # and I and D are cut only for a clear gain
SWING_PENALTY = 0.2
CLEARLY_BETTER = 0.03
SEED = 0

TERM_OF = np.array([*TERMS * len(AXES), *SHARED])
AXIS_OF = np.arange(len(GAIN_NAMES)) // len(TERMS)  # the shared gains count as a fourth axis
MOVES = np.array([term == TERM_OF for term in (*TERMS, *SHARED)])
RESTING_D, FAST_D = TERM_OF == "d", TERM_OF == "d_max"
IS_I_OR_D = (TERM_OF == "i") | RESTING_D | FAST_D


class Scores(NamedTuple):
    error: np.ndarray  # (tunes, stretches, 3): the MAE, in deg/s
    chatter: np.ndarray  # (tunes, 3): of each axis's part of the mix
    motor_chatter: np.ndarray  # (tunes,)


class ShakenFleet(RateFleet):
    """Given torques take the place of the airframe's rough air."""

    torques: np.ndarray  # (count, ms, 3)

    def step(self, throttle: np.ndarray) -> None:
        self.sim.turbulence.torque[:] = self.torques[:, self.tick[0]]
        super().step(throttle)


@dataclass(frozen=True)
class Stretches:
    """Short flights with their own sticks, throttle and air, on which tunes are compared."""

    setpoint: np.ndarray  # (n, LENGTH_MS, 3), in rad/s
    collective: np.ndarray  # (n, LENGTH_MS)
    air: np.ndarray  # (n, LENGTH_MS, 3): angular acceleration that the rotors do not cause

    @classmethod
    def logged(cls, excerpts: Excerpts) -> Self:
        knots, times = excerpts.dt * np.arange(excerpts.STEPS), SAMPLE_S * np.arange(LENGTH_MS)
        return cls(*(CubicSpline(knots, x, axis=1)(times) for x in vars(excerpts).values()))

    @classmethod
    def made_up(cls, rng: np.random.Generator, count: int, airframe: Airframe) -> Self:
        sticks = pilot.draw(rng, count, airframe)
        setpoint, collective = (
            np.asarray(x)[:, :LENGTH_MS] for x in (sticks.setpoint, sticks.collective)
        )
        return cls(setpoint, collective, 0 * setpoint).in_rough_air(rng, airframe)

    def in_rough_air(self, rng: np.random.Generator, airframe: Airframe) -> Self:
        kept, noise = np.exp(-SAMPLE_S / ROUGH_AIR_TIME_S), rng.standard_normal(self.air.shape)
        air = lfilter([np.sqrt(1 - kept**2)], [1, -kept], noise, axis=1)
        return replace(self, air=air * airframe.rough_air)

    def __len__(self) -> int:
        return len(self.air)

    def __getitem__(self, chosen: Any) -> Self:
        return type(self)(*(x[chosen] for x in vars(self).values()))

    def scores(self, tunes: Betaflight, conditions: Conditions, seed: int) -> Scores:
        """Each row of gains flies every stretch, and meets the same drawn crafts."""
        count, airframe, collective = len(tunes.gains), conditions.airframe, self.collective.copy()
        collective[:, 0] = np.maximum(collective[:, 0], airframe.hover_throttle)  # it has taken off
        times = np.tile(np.arange(float(LENGTH_MS)), (len(self), 1))
        commands = Commands(times, self.setpoint, collective, LENGTH_MS).repeated(count)
        controller = replace(tunes, gains=tunes.gains.repeat(len(self), axis=0))
        fleet = ShakenFleet.on(commands, controller, conditions, seed, distinct=len(self))
        fleet.sim.calm()
        fleet.torques = np.tile(self.air @ airframe.inertia, (count, 1, 1))
        fleet.sim.rate[:] = fleet.setpoint
        flight = fly(fleet, controller, ("rate", "setpoint", "throttle"), SAMPLE_S)
        rate, setpoint, throttle = (
            flight[name][LEAD_IN_MS:].reshape(LENGTH_MS - LEAD_IN_MS, count, len(self), -1)
            for name in ("rate", "setpoint", "throttle")
        )
        bias, change = fleet.gyro_bias.reshape(rate.shape[1:]), np.diff(throttle, axis=0)
        return Scores(
            np.degrees(abs(rate + bias - setpoint).mean(axis=0)),
            abs(change @ airframe.mixer_signs / 4).mean(axis=(0, 2)),
            chatter(throttle).mean(axis=1),
        )


@dataclass(frozen=True)
class Trial:
    """How one tune does on the nominal craft, in flights that the search has not seen."""

    gains: dict[str, int]
    controller: Betaflight
    errors: np.ndarray  # the MAE of each stretch, in deg/s
    error_in_rough_air: float  # with the same sticks
    chatter: float
    margins: tuple[float, ...]

    @property
    def has_margin(self) -> bool:
        return bool(np.greater_equal(self.margins, LEAST_MARGINS).all())

    def reason_to_replace(self, flown: "Trial") -> Literal["margin", "error"] | None:
        if not (self.has_margin or np.greater_equal(self.margins, flown.margins).all()):
            return None
        # It must track better by enough to matter, by twice the standard error, and in other air.
        saved = flown.errors - self.errors
        share = saved / flown.errors
        if (
            saved.mean() > CLEARLY_BETTER * flown.errors.mean()
            and len(share) > 1
            and share.mean() > 2 * share.std(ddof=1) / np.sqrt(len(share))
            and self.error_in_rough_air < flown.error_in_rough_air
        ):
            return "error"
        return None if flown.has_margin or self.margins == flown.margins else "margin"


class ModestStep:
    def __init__(self, conditions: Conditions, bounds: tuple[float, float], chatter_budget: float):
        self.conditions, self.bounds, self.chatter_budget = conditions, bounds, chatter_budget
        self.airframe = pilot.with_rough_air(conditions.airframe)
        self.rng = np.random.default_rng(SEED)
        self.made_up = partial(Stretches.made_up, self.rng, airframe=self.airframe)
        self.nominal = replace(conditions, world=World())
        self.typed = TypedGains(header_of(conditions.mjcf))
        excerpts = excerpts_of(conditions.mjcf)
        is_enough = excerpts and len(excerpts.setpoint) >= FEWEST_STRETCHES
        self.logged = Stretches.logged(excerpts) if excerpts and is_enough else None

    def trials(self) -> tuple[Trial, Trial]:
        """Of the flown gains, and of the best within the bounds."""
        both = self.typed.flown, self._search()
        tunes = self._tunes(*both)
        unseen = self.logged[1::2] if self.logged else self.made_up(JUDGING_FLIGHTS)
        scores = unseen.scores(tunes, self.nominal, SEED)
        rough = unseen.in_rough_air(self.rng, self.airframe).scores(tunes, self.nominal, SEED)
        old, new = (
            Trial(
                self.typed.named(gains),
                controller := replace(tunes, gains=tunes.gains[n]),
                scores.error[n].mean(axis=1),
                rough.error[n].mean(),
                scores.motor_chatter[n],
                tuple(margins.measure(controller, self.nominal).values()),
            )
            for n, gains in enumerate(both)
        )
        return old, new

    def moved(self, step: np.ndarray) -> np.ndarray:
        """Whole gains within the bounds and the firmware's ranges, for any step."""
        flown, (least, most) = self.typed.flown, self.bounds
        wanted = flown * np.where(step < 0, least, most) ** abs(step)
        high = np.minimum(np.floor(most * flown), self.typed.highest)
        gains = np.clip(wanted.round(), np.ceil(least * flown), high)
        rises = flown[FAST_D] >= flown[RESTING_D]  # and then it must not come to fall
        gains[FAST_D] = np.maximum(gains[FAST_D], rises * gains[RESTING_D])
        return gains

    def _search(self) -> np.ndarray:
        """A compass search. The axes hardly disturb each other, so all try a term in one flight."""
        step = np.zeros(len(GAIN_NAMES))
        for number, stride in enumerate(STRIDES, 1):
            steps = np.clip([step, *(step + stride * MOVES), *(step - stride * MOVES)], -1, 1)
            by_axis = self._costs(self._tunes(self.typed.flown, *map(self.moved, steps)))[1:]
            costs = np.column_stack([by_axis, by_axis.mean(axis=1)])[:, AXIS_OF]
            costs += np.where(IS_I_OR_D & (steps < 0), CUT_PENALTY, STEP_PENALTY) * steps**2
            costs = np.where(steps == step, costs[0], costs)
            best = costs.min(axis=0)
            is_taken = np.full(len(step), True)
            if number > len(STRIDES) - LAST_STRIDES:  # two moves at once may cost the margin
                saved = costs[0] - best
                is_taken = saved == (saved * (AXIS_OF[:, None] == AXIS_OF)).max(axis=1)
            step = np.where(is_taken, np.choose(costs.argmin(axis=0), steps), step)
        return self.moved(step)

    def _costs(self, tunes: Betaflight) -> np.ndarray:
        """(tunes, 3): the error's logarithm, with penalties. The first tune is the flown one."""
        seed = int(self.rng.integers(2**32))
        drawn = self.made_up(FLIGHTS).scores(tunes, self.conditions, seed)
        seen = self.logged[::2] if self.logged else self.made_up(FLIGHTS)
        own = seen[self.rng.permutation(len(seen))[:FLIGHTS]].scores(tunes, self.nominal, seed)
        error = np.sqrt(drawn.error.mean(axis=1) * own.error.mean(axis=1))
        allowed = own.chatter[0] * max(self.chatter_budget / own.motor_chatter[0], 1)
        excess = np.maximum(own.chatter / allowed, 1)
        swings = margins.swings(tunes, self.nominal, *WANTED_MARGINS)
        return np.log(error * excess) + SWING_PENALTY * np.log1p(swings)

    def _tunes(self, *rows: np.ndarray) -> Betaflight:
        """One controller, which flies each row of gains."""
        headers = map(self.typed.header_with, rows)
        each = [with_tune(self.conditions.airframe, header) for header in headers]
        return replace(each[0], gains=np.array([tune.gains for tune in each]))
