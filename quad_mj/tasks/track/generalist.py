"""The generalist's problem: a new craft in each episode, thrown, on the ground or under way."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np

from quad_mj.common import QuadError
from quad_mj.common.checking import Positive
from quad_mj.control.policies.generalist import Generalist
from quad_mj.sim import Airframe, Conditions, Crafts
from quad_mj.sim.arrays import columns, norm
from quad_mj.sim.craft_range import draw_crafts
from quad_mj.sim.world import Imperfections
from quad_mj.tasks import Benchmark
from quad_mj.tasks.track.benchmark import CHATTER_STEP_S
from quad_mj.tasks.track.fleet import TrackFleet
from quad_mj.tasks.track.generalist_benchmark import GeneralistBenchmark
from quad_mj.tasks.track.missions import HOVER, Mission
from quad_mj.tasks.track.model import TrackModel
from quad_mj.tasks.track.rewards import TrackStep
from quad_mj.tasks.track.task import TrackTask
from quad_mj.tasks.track.trajectories import NAMED

GROUNDED_SHARE, THROWN_SHARE, HOVERING_SHARE, LOOPED_SHARE = 0.08, 0.2, 0.1, 0.1  # of all episodes
CHANGED_SHARE, LONG_SHARE = 0.2, 0.1  # of those on a path
LONG_HOVER_SHARE, LONG_HOVER_S = 0.3, 30.0  # in a shorter one the memory never comes to rest
CALM_SHARE, LATEST_SHARE = 0.8, 0.5  # of throws and hovers, and of the calm ones
EPISODE_S, HOVER_S, LONG_EPISODE_S = 6.0, 8.0, 14.0
LOOP_LIFT = 4.0  # the thrust to weight that a loop needs
STATED_ERRORS_S, STATED_SHARES = (0.002, 0.007, np.inf), (0.6, 0.32, 0.08)  # the last is not told
MOST_SPIN = 70.0  # rad/s, twice a gyro's range. Much faster, the model's steps diverge


def draw_hop(rng: np.random.Generator) -> Mission:
    """Wait on the ground with the rotors stopped, take off, land, and take off again."""
    wait_s, hop_s, height, sunk = rng.uniform((0, 2.5, 0.3, 0), (2, 4, 1.5, 0.15))

    def path(t: np.ndarray) -> np.ndarray:
        flown = np.maximum(t - wait_s, 0) % (hop_s + wait_s)
        z = (height + sunk) * np.sin(np.pi * np.minimum(flown / hop_s, 1)) ** 2 - sunk
        return columns(0 * t, 0 * t, z)

    offset, attitude = (*rng.normal(0, 0.03, 2), sunk), tuple(rng.normal(0, (0.02, 0.02, 0.1)))
    end_s = 2 * (wait_s + hop_s) - hop_s / 2
    start = Mission(path, end_s, end_s, yaw=0, offset=offset, attitude=attitude)
    return replace(start, rotor_speed=(0,) * 4, floor=0)


def _damage(rng: np.random.Generator, craft: Crafts) -> None:
    """A payload comes or goes, or a rotor weakens."""
    if rng.random() < 2 / 3:
        craft.mass *= rng.uniform(0.65, 1.2)
        craft.inertia *= rng.uniform(0.4, 1.2)
    else:
        craft.wrench[..., rng.integers(4)] *= rng.uniform(0.7, 1)


class GeneralistFleet(TrackFleet):
    """Each craft tells its generalist how late its estimate is, and may be wrong."""

    scheduled = (*TrackFleet.scheduled, "stated_lateness")

    def __init__(self, conditions: Conditions, count: int, controller: Any) -> None:
        super().__init__(conditions, count, controller)
        self.stated_lateness = np.zeros((count, 1))
        self.is_heard = isinstance(getattr(controller, "architecture", None), Generalist)

    def inputs(self) -> dict[str, np.ndarray]:
        stated = {"stated_lateness": self.stated_lateness} if self.is_heard else {}
        return super().inputs() | stated


class GeneralistStep(TrackStep):
    @cached_property
    def crashed(self) -> np.ndarray:
        return super().crashed | (norm(self.rate) > MOST_SPIN)


class GeneralistModel(TrackModel):
    def harden(self, crafts: Crafts, nominal: Crafts, world: Imperfections) -> None:
        """A loop rings first at the longest delays, so that is where it can learn to stop."""
        super().harden(crafts, nominal, world)
        latest = (crafts.gustiness[:, 0] == 0) & (world.rng.random(len(crafts)) < LATEST_SHARE)
        crafts.delay[latest] = nominal.delay[latest] + self.world.delay_s
        crafts.lateness[latest] = self.world.estimate_delay_s


class GeneralistTask(TrackTask):
    """With `any_craft` false it flies the run's own airframe, to train a generalist further."""

    fleet: ClassVar = GeneralistFleet
    equations: ClassVar = GeneralistModel
    step: ClassVar = GeneralistStep

    any_craft: bool
    reactive: bool
    chatter_budget: Positive  # the mean change of a throttle in 2 ms
    # Other policies for tracks have these, and a generalist has none.
    integral: bool = False
    disturbances: bool = False
    senses_rotors: bool = False
    mirrored: bool = False
    inner: None = None

    def start_episodes(self, fleet: Any, ids: np.ndarray) -> None:
        sim, rng, count = fleet.sim, fleet.sim.rng, len(ids)
        crafts = draw_crafts(rng, count, sim.airframe) if self.any_craft else sim.nominal(count)
        lifts = (1 - crafts.battery_sag) ** (2 * crafts.speed_curve) / crafts.hover_speed**2
        draws = (partial(self._episode, lift) for lift in lifts[:, 0])
        missions = [self.draw_missions(rng, 1, draw)[0] for draw in draws]
        is_calm = [mission.path is HOVER and rng.random() < CALM_SHARE for mission in missions]
        crafts.gustiness[is_calm], crafts.rough_air[is_calm] = 0, 0
        fleet.start(missions, ids, nominal=crafts)
        fleet.limit_straying(ids)
        if not self.reactive:
            error = rng.choice(STATED_ERRORS_S, count, p=STATED_SHARES)[:, None]
            stated = fleet.craft.lateness[ids] + error * rng.normal(size=(count, 1))
            fleet.stated_lateness[ids] = np.where(error < np.inf, np.maximum(stated, 0), 0)

    def architecture(
        self, action: str, airframe: Airframe, baseline: Callable[[], Any]
    ) -> Generalist:
        if action != "motors":
            raise self.refuse_action(action, "motors")
        preview_s = () if self.reactive else self.preview_s
        return Generalist(airframe, 1, preview_s, self.lateness_s, self.reactive, self.any_craft)

    def usual_changes(self, changes: Mapping[str, Any]) -> dict[str, Any]:
        """With any other key, it flies the track benchmark as other controllers do."""
        world, keys = {"world": "perfect"} if self.any_craft else {}, changes.keys() - {"threads"}
        named = changes.get("task", self.name if world and not keys else "track")
        if named == "track":
            own = {f"task.{key}": getattr(self, key) for key in ("trajectory", "flight_s")}
            return world | own | {"task": "track", "max_tilt_deg": self.max_tilt_deg}
        if world and (others := keys - {"task"}):
            raise QuadError(
                f"task={self.name} has crafts and worlds of its own: drop {min(others)}"
            )
        return world

    def benchmark(self, **options: Any) -> Benchmark:
        if self.any_craft:
            self.refuse_options(options)
            return GeneralistBenchmark()
        benchmark = super().benchmark(**options)
        benchmark.baselines = ()  # they would be tuned on these episodes
        return benchmark

    def model(self, fleet: TrackFleet, conditions: Conditions) -> TrackModel:
        budget = self.chatter_budget * fleet.dt / CHATTER_STEP_S
        return replace(super().model(fleet, conditions), chatter_budget=budget)

    def _episode(self, lift: float, rng: np.random.Generator) -> Mission:
        kind, changed, long = rng.random(3)
        if kind < GROUNDED_SHARE:
            return draw_hop(rng)
        if kind < GROUNDED_SHARE + THROWN_SHARE:
            offset, speed = rng.normal(0, rng.choice([0.1, 1.0]), 3), lift**-0.5 * rng.random()
            thrown = NAMED["throw"].draw(rng)
            return replace(thrown, offset=tuple(offset), rotor_speed=(speed,) * 4)
        if kind < GROUNDED_SHARE + THROWN_SHARE + HOVERING_SHARE:
            aside, tilted = map(tuple, rng.normal(0, 0.15, (2, 3)))
            end_s = LONG_HOVER_S if long < LONG_HOVER_SHARE else HOVER_S
            mission = Mission(HOVER, 0, end_s, rng.normal(0, 1.5), offset=aside, attitude=tilted)
        else:
            is_looped = lift > LOOP_LIFT and kind > 1 - LOOPED_SHARE
            mission = (NAMED["loop"] if is_looped else self.flown).episode(rng)
            start_s = mission.start_s * (rng.random() < 0.5 or mission.stop_s > LONG_EPISODE_S)
            end_s = start_s + (LONG_EPISODE_S if long < LONG_SHARE else EPISODE_S)
            mission = replace(mission, start_s=start_s, end_s=end_s, mass_factor=1)
        if changed < CHANGED_SHARE:
            change_s = rng.uniform(mission.start_s + 1, mission.end_s - 1)
            return replace(mission, change=partial(_damage, rng), change_s=change_s)
        return mission
