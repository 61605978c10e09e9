"""The figures that the two studies report, and when they apply."""

from typing import Any

from quad_mj.common import files
from quad_mj.sim import Conditions, Imu, World
from quad_mj.sim.airframe import mjcf


class Study:
    def __init__(self, name: str) -> None:
        self.stated: dict[str, Any] = files.read_yaml(files.ASSETS / "published.yaml")[name]
        self.labels = self.stated["labels"]  # the first is its main learner's
        self.rows = self.stated["rows"]

    def nearest_row(self, agent: str, conditions: Conditions) -> dict[str, Any]:
        """The one that this agent is best compared with, if it flew as the study did."""
        craft, imu = mjcf.shipped(self.stated["airframe"]), Imu(**files.read_preset("imu", "study"))
        if (conditions.mjcf, conditions.imu, conditions.world) != (craft, imu, World()):
            return {}
        row = "pid" if agent.startswith("pid") else "sac" if agent.endswith("sac") else None
        row = row if row in self.rows else next(iter(self.labels))
        return {self.labels[row]: self.rows[row]}


RATE, SPIRAL = Study("rate"), Study("spiral")
