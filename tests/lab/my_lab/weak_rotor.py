import numpy as np

import quad_mj


class WeakRotor(quad_mj.TrackTask):
    """At some time in each flight, one rotor loses a share of its thrust and torque."""

    loss: float

    def start_episodes(self, fleet, ids):
        super().start_episodes(fleet, ids)
        rng, crafts = fleet.sim.rng, fleet.craft[ids]
        crafts.wrench[np.arange(len(ids)), :, rng.integers(4, size=len(ids))] *= 1 - self.loss
        fleet.change_later(ids, crafts, after_s=rng.uniform(0, 2, len(ids)))

    def benchmark(self, **options):
        return WeakRotorBenchmark(self)


class WeakRotorBenchmark(quad_mj.EpisodeBenchmark):
    title, main_metric = "weakening rotor", "distance_m"
    headings = {"distance_m": "mean distance (m)", "crashes": "crashes"}  # noqa: RUF012

    def score(self, fleet, controller):
        distance = quad_mj.fly(fleet, controller, ["distance"])["distance"]
        flown = distance[:, ~fleet.crashed]
        return {"distance_m": flown.mean() if flown.size else None, "crashes": fleet.crashed.sum()}
