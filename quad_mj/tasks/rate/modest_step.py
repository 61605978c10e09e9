"""A modest step from the gains that a pilot has flown, and whether it is worth taking.

The model lacks much of what I and D are for, so no gain may move far. Every second stretch of the
log is searched on, and the others judge the result.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from cmaes import CMA

from quad_mj.control.betaflight import Betaflight
from quad_mj.control.betaflight_tune import TERMS
from quad_mj.control.typed_gains import TypedGains
from quad_mj.sim.conditions import Conditions, World
from quad_mj.sim.fit_record import excerpts_of
from quad_mj.sim.log_header import header_of
from quad_mj.tasks.rate import firmware, margins, pilot
from quad_mj.tasks.rate.stretches import Stretches

GENERATIONS, POPULATION, FIRST_SPREAD = 12, 12, 0.6  # of a step, which reaches its bounds at ±1
FLIGHTS, JUDGING_FLIGHTS = 6, 32  # of each kind in a generation; made up, where there is no log
LEAST_MARGINS, WANTED_MARGINS = (1.3, 1), (1.5, 2)  # of gain, and of delay in ms
STEP_PENALTY = 0.004  # keeps a gain that hardly matters where it is
CLEARLY_BETTER = 0.03
RESTING_D, FAST_D = TERMS.index("d"), TERMS.index("d_max")
SEED = 0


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
        if self._tracks_better_than(flown):
            return "error"
        return None if flown.has_margin or self.margins == flown.margins else "margin"

    def _tracks_better_than(self, other: "Trial") -> bool:
        """By enough to matter, by twice the standard error, and in other air too."""
        saved = other.errors - self.errors
        share = saved / other.errors
        return bool(
            saved.mean() > CLEARLY_BETTER * other.errors.mean()
            and len(share) > 1
            and share.mean() > 2 * share.std(ddof=1) / np.sqrt(len(share))
            and self.error_in_rough_air < other.error_in_rough_air
        )


class ModestStep:
    def __init__(self, conditions: Conditions, bounds: tuple[float, float], chatter_budget: float):
        self.conditions, self.bounds, self.chatter_budget = conditions, bounds, chatter_budget
        self.airframe, self.rng = (
            pilot.with_rough_air(conditions.airframe),
            np.random.default_rng(SEED),
        )
        self.typed = TypedGains(header_of(conditions.mjcf))
        excerpts = excerpts_of(conditions.mjcf)
        self.logged = Stretches.logged(excerpts) if excerpts else None

    def trials(self) -> tuple[Trial, Trial]:
        """Of the flown gains, and of the best within the bounds."""
        tables = self.typed.flown, self._search()
        tunes, nominal = self._tunes(*tables), replace(self.conditions, world=World())
        unseen = self.logged[1::2] if self.logged else self._made_up(JUDGING_FLIGHTS)
        scores = unseen.scores(tunes, nominal, SEED)
        rough = unseen.in_rough_air(self.rng, self.airframe).scores(tunes, nominal, SEED)
        old, new = (
            Trial(
                self.typed.named(table),
                controller := replace(tunes, gains=tunes.gains[n]),
                scores.error[n].mean(axis=1),
                rough.error[n].mean(),
                scores.motor_chatter[n],
                tuple(margins.measure(controller, nominal).values()),
            )
            for n, table in enumerate(tables)
        )
        return old, new

    def table(self, step: np.ndarray) -> np.ndarray:
        """Whole gains within the bounds and the firmware's ranges, for any step."""
        flown, (least, most) = self.typed.flown, self.bounds
        wanted = flown * np.where(step < 0, least, most) ** abs(step)
        high = np.minimum(np.floor(most * flown), np.maximum(self.typed.highest, flown))
        table = np.clip(wanted.round(), np.ceil(least * flown), high)
        rises = flown[:, FAST_D] >= flown[:, RESTING_D]  # and then it must not come to fall
        table[:, FAST_D] = np.maximum(table[:, FAST_D], rises * table[:, RESTING_D])
        return table

    def _search(self) -> np.ndarray:
        """The axes hardly disturb each other, so three small searches share their flights."""
        searches = [
            CMA(np.zeros(len(row)), FIRST_SPREAD, seed=SEED + axis, population_size=POPULATION)
            for axis, row in enumerate(self.typed.flown)
        ]
        for _ in range(GENERATIONS):
            steps = np.array([[search.ask() for search in searches] for _ in range(POPULATION)])
            costs = self._costs(*map(self.table, steps)) + STEP_PENALTY * (steps**2).sum(axis=2)
            for axis, search in enumerate(searches):
                search.tell(list(zip(steps[:, axis], costs[:, axis], strict=True)))
        return self.table(np.array([search.mean for search in searches]))

    def _costs(self, *tables: np.ndarray) -> np.ndarray:
        """(tables, 3): the error's logarithm, plus penalties for chatter and for lack of margin."""
        flights = self._made_up(FLIGHTS if self.logged else 2 * FLIGHTS)
        if self.logged:
            seen = self.logged[::2]
            flights += seen[np.resize(self.rng.permutation(len(seen)), FLIGHTS)]
        tunes = self._tunes(self.typed.flown, *tables)
        error, chatter, total = flights.scores(tunes, self.conditions, self.rng.integers(2**32))
        allowed = chatter[0] * max(self.chatter_budget / total[0], 1)
        swings = margins.swings(tunes, self.conditions, *WANTED_MARGINS)
        costs = np.log(error.mean(axis=1) * np.maximum(chatter / allowed, 1)) + np.log1p(swings)
        return costs[1:]

    def _made_up(self, count: int) -> Stretches:
        return Stretches.made_up(self.rng, count, self.airframe)

    def _tunes(self, *tables: np.ndarray) -> Betaflight:
        """One controller, with a row of gains for each table."""
        headers = map(self.typed.header_with, tables)
        each = [firmware.with_tune(self.conditions.airframe, header) for header in headers]
        return replace(each[0], gains=np.array([tune.gains for tune in each]))
