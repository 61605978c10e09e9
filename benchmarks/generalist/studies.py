"""What a generalist is put through, beyond its benchmark. Each study gives numbers, not figures."""

from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

import quad_mj
from benchmarks.generalist.rivals import robust
from quad_mj.common import QuadError
from quad_mj.runs.run import Run
from quad_mj.sim import Airframe, Crafts, Imu, World, craft_range
from quad_mj.tasks.track import generalist_benchmark as benchmark
from quad_mj.tasks.track.missions import HOVER, Mission

EVENT_S, PAYLOAD, WEAKENING = 4.0, 0.25, 0.2
THRUSTS_TO_WEIGHT = (1.2, 1.4, 1.6, 2, 3, 5, 8, 12, 18)
LAGS_S = (0.002, 0.005, 0.015, 0.04, 0.08, 0.16, 0.24, 0.32)
MAPPED_CRAFTS = 4
NUDGED = Mission(HOVER, 0, 10, yaw=0, offset=(0.2, -0.2, -0.1), attitude=(0.2, 0.2, 0.3))
LAST_S = 2.0
EXACT = Imu(gyro_mean_deg_s=(0, 0, 0), gyro_std_deg_s=(0, 0, 0), accelerometer_std_m_s2=0)


def rough(run: Run) -> Any:
    """Its controller, as it flies in the robust world."""
    return benchmark.knowing(run.controller(), robust().world.estimate_delay_s / 2)


def _drop_payload(craft: Crafts) -> None:
    craft.mass *= 1 - PAYLOAD


def _weaken_rotor(craft: Crafts) -> None:
    craft.wrench[..., 0] *= 1 - WEAKENING


EVENTS: dict[str, dict[str, Any]] = {
    "undisturbed": {},
    "switched on": {"start_s": EVENT_S},
    f"{PAYLOAD:.0%} of the mass drops": {"change": _drop_payload, "change_s": EVENT_S},
    f"a rotor loses {WEAKENING:.0%}": {"change": _weaken_rotor, "change_s": EVENT_S},
}


def after_events(run: Run) -> dict[str, np.ndarray]:
    """(ticks, crafts): the unseen crafts' distances on their smooth paths, from `EVENT_S` on."""
    controller, found = rough(run), {}
    paths, _ = benchmark.flights(benchmark.airframes()[benchmark.UNSEEN])
    smooth = paths[benchmark.PATHS.index("smooth") :: len(benchmark.PATHS)]
    ticks = round((smooth[0].end_s - EVENT_S) / controller.dt)
    for name, event in EVENTS.items():
        fleet = benchmark.fleet_on([replace(x, **event) for x in smooth], controller, robust())
        found[name] = quad_mj.fly(fleet, controller, ["distance"])["distance"][-ticks:]
    return found


def remade(craft: Airframe, thrust_to_weight: float, lag_s: float) -> Airframe:
    """With other motors, whose starting torque is the same multiple of their steady torque."""
    stronger, slower = thrust_to_weight / craft.most_load, lag_s / craft.lag[0]
    return replace(
        craft,
        wrench=stronger * craft.wrench,
        lag=slower * craft.lag,
        rotor_inertia=stronger * slower * craft.rotor_inertia,
        rotor_drag=stronger**0.5 * craft.rotor_drag,
    )


def is_trained_for(craft: Airframe) -> bool:
    try:
        craft_range.check_in_range(craft)
    except QuadError:
        return False
    return True


def mapped_crafts() -> list[Airframe]:
    """From light to heavy, among those that leave the range only by their thrust or their lag."""
    ends = craft_range.RANGE["thrust to weight"]
    unseen = benchmark.airframes()[benchmark.UNSEEN]
    fit = [x for x in unseen if all(is_trained_for(remade(x, end, x.lag[0])) for end in ends)]
    return [fit[k] for k in np.linspace(0, len(fit) - 1, MAPPED_CRAFTS).round().astype(int)]


class Map(NamedTuple):
    """Each is (lags, thrusts to weight)."""

    distance: np.ndarray  # the median over the cell's flights
    crashes: np.ndarray  # their share
    throws_lost: np.ndarray


def over_thrust_and_lag(run: Run) -> Map:
    """Every cell has the same flights, in the same draws of the robust world."""
    controller, crafts = rough(run), mapped_crafts()
    cells, shape = [*product(LAGS_S, THRUSTS_TO_WEIGHT)], (len(LAGS_S), len(THRUSTS_TO_WEIGHT), -1)
    flights = [benchmark.flights([remade(x, lift, lag) for x in crafts]) for lag, lift in cells]
    paths, throws = (
        benchmark.fleet_on([x for cell in each for x in cell], controller, robust(), len(each[0]))
        for each in zip(*flights, strict=True)
    )
    flown = benchmark.on_paths(paths, controller)
    distance = np.column_stack([flown[f"{name}_m"] for name in benchmark.PATHS]).reshape(shape)
    lost = benchmark.throws_lost(throws, controller).reshape(shape) / benchmark.THROWS
    return Map(np.median(distance, axis=2), np.isinf(distance).mean(axis=2), lost.mean(axis=2))


def delays_s(run: Run, factor: float) -> tuple[float, float]:
    """Of the commands and of the estimate: so many times the longest that it was trained on."""
    trained = run.conditions.world
    return factor * trained.delay_s, factor * trained.estimate_delay_s


def after_a_nudge(run: Run, factor: float) -> tuple[np.ndarray, np.ndarray]:
    """Each craft's farthest distance and RMS body rate at the end, with both `delays_s` at once.

    There is no noise, so all that is left is the controller's doing.
    """
    delay_s, lateness_s = delays_s(run, factor)
    controller = benchmark.knowing(run.controller(), lateness_s)
    world = World(delay_s=delay_s, estimate_delay_s=lateness_s)
    missions = [replace(NUDGED, airframe=craft) for craft in benchmark.airframes()]
    fleet = benchmark.fleet_on(missions, controller, replace(robust(), imu=EXACT, world=world))
    late = fleet.craft[:]
    late.delay, late.lateness = delay_s, lateness_s
    fleet.sim.change(np.arange(fleet.count), late)
    fleet.sim.calm("vibration")
    flown = quad_mj.fly(fleet, controller, ["distance", "rate"])
    distance, rate = (flown[name][-round(LAST_S / fleet.dt) :] for name in ("distance", "rate"))
    return distance.max(axis=0), np.sqrt((rate**2).sum(axis=2).mean(axis=0))


def on_the_cruiser(run: Run) -> Any:
    """The track benchmark's metrics in the robust world, as `track/bptt_robust` flew it."""
    conditions = robust()
    track = Run.find("track/bptt_robust").settings.task.benchmark()
    return track.measure(rough(run), conditions)
