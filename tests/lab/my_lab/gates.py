"""Gate racing: fly through a ring of gates in turn, as quickly as possible."""

import numpy as np
from matplotlib.figure import Figure

import quad_mj

GATES = np.array([[3, 0, 0], [5, 3, 1], [2, 6, 0.5], [-2, 5, -0.5], [-3, 2, 0], [-1, -0.5, 0.5]])
NORMALS = np.roll(GATES, -1, axis=0) - np.roll(GATES, 1, axis=0)  # the way through each
NORMALS /= np.linalg.norm(NORMALS, axis=1, keepdims=True)
RADIUS_M = 0.6


def way_left(offset, normal):
    """The distance to a gate, and again that from its axis, so that it pays to line up early."""
    return np.linalg.norm(offset, axis=1) + np.linalg.norm(np.cross(offset, normal), axis=1)


class GateFleet(quad_mj.TrackFleet):
    """The reference is the gate ahead, and it moves on when the craft has passed that gate."""

    own_inputs = {"gates": (2, 3)}  # noqa: RUF012  (the way through this gate, and on to the next)
    shown = (*quad_mj.TrackFleet.shown, "passed")

    def __init__(self, conditions, count, controller):
        super().__init__(conditions, count, controller)
        self.first, self.passed = np.zeros((2, count), int)  # arrays are saved in a checkpoint
        self.progress, self.missed = np.zeros(count), np.zeros(count, bool)

    @property
    def gate(self):
        return (self.first + self.passed) % len(GATES)

    @property
    def gates(self):
        onward = GATES[(self.gate + 1) % len(GATES)] - GATES[self.gate]
        return np.stack([NORMALS[self.gate], onward], axis=1)

    def start_before(self, gates, ids, missions):
        self.first[ids], self.passed[ids], self.missed[ids] = gates, 0, False
        self.start(missions, ids)

    def step(self, throttle):
        centre, normal = GATES[self.gate], NORMALS[self.gate]
        before = self.pos - centre
        super().step(throttle)
        after = self.pos - centre
        self.progress = way_left(before, normal) - way_left(after, normal)
        crosses = ((before * normal).sum(axis=1) <= 0) & ((after * normal).sum(axis=1) > 0)
        self.missed |= crosses & (np.linalg.norm(after, axis=1) > RADIUS_M)
        self.passed += crosses & ~self.missed & ~self.crashed
        self.follow()

    def follow(self):
        super().follow()
        self.ref_pos[:] = GATES[self.gate]
        self.distance = np.linalg.norm(self.ref_pos - self.pos, axis=1)

    def path_of(self, craft):
        return np.vstack([GATES, GATES[:1]])


def gates_ahead(inputs):
    """The observation term: both directions, in the body's axes."""
    through, onward = inputs.gates[:, 0], inputs.gates[:, 1] / 4
    return np.hstack([quad_mj.to_body(inputs.quat, way) for way in (through, onward)])


def missed_a_gate(step):
    return step.missed


def progress(step):
    """It levels off, or the next second's gain would outweigh the miss that follows."""
    return np.tanh(step.progress / step.dt / 4)


class GateRacing(quad_mj.TrackTask):
    fleet = GateFleet

    race_s: float

    def start_episodes(self, fleet, ids):
        rng = fleet.sim.rng
        gates = rng.integers(len(GATES), size=len(ids))
        fleet.start_before(gates, ids, [self.run_up(rng, gate) for gate in gates])

    def run_up(self, rng, gate):
        """From somewhere on the way from the gate before."""
        way = GATES[gate] - GATES[gate - 1]
        place = GATES[gate - 1] + rng.uniform(0, 0.7) * way + rng.normal(0, 0.1, 3)
        return quad_mj.Mission(
            lambda t: np.tile(place, (len(t), 1)),
            stop_s=0.1,
            end_s=self.race_s,
            yaw=0,
            velocity=tuple(rng.uniform(0, 1) * way),
        )

    def benchmark(self, **options):
        return Races(self)

    def costs(self, controller, conditions, rng, flights, candidates=1, chatter_budget=None):
        """The seconds that a gate takes."""
        fleet = self.episodes(controller, conditions, rng.integers(2**32), flights, candidates)
        quad_mj.fly(fleet, controller, [])
        seconds = self.race_s / (fleet.passed.reshape(candidates, flights).mean(axis=1) + 0.1)
        return quad_mj.Costs(seconds, seconds, int(fleet.end.sum()))


class Races(quad_mj.EpisodeBenchmark):
    title, main_metric = "gate race", "lap_s"
    headings = {"lap_s": "lap time (s)", "unfinished": "no lap"}  # noqa: RUF012

    def score(self, fleet, controller):
        """A lap is from the first gate that is passed to that gate again."""
        passed = quad_mj.fly(fleet, controller, ["passed"])["passed"]
        laps = fleet.dt * ((passed > len(GATES)).argmax(axis=0) - (passed > 0).argmax(axis=0))
        has_lapped = passed[-1] > len(GATES)
        lap_s = np.median(laps[has_lapped]) if has_lapped.any() else None
        return {"lap_s": lap_s, "unfinished": (~has_lapped).sum()}

    def comparison(self, flights):
        figure = Figure()
        plot = figure.add_subplot(aspect="equal", xlabel="x (m)", ylabel="y (m)")
        for label, flight in flights.items():
            plot.plot(*flight["pos"][:, :2].T, label=label)
        plot.plot(*GATES[:, :2].T, "ko", label="gates")
        plot.legend()
        return figure
