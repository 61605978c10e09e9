"""The figures that the two studies report, and when they apply."""

from typing import Any

from quad_mj.common import files
from quad_mj.sim import Conditions, Imu, World
from quad_mj.sim.airframe import mjcf

AXES = ("_roll", "_pitch", "_yaw", "")


class Study:
    def __init__(self, name: str) -> None:
        self.stated: dict[str, Any] = files.read_yaml(files.ASSETS / "published.yaml")[name]
        self.labels = self.stated["labels"]  # the first is its main learner's
        self.rows = {agent: _flat(row) for agent, row in self.stated["rows"].items()}

    def nearest_row(self, agent: str, conditions: Conditions) -> dict[str, Any]:
        """The one that this agent is best compared with, if it flew as the study did."""
        craft, imu = mjcf.shipped(self.stated["airframe"]), Imu(**files.read_preset("imu", "study"))
        if (conditions.mjcf, conditions.imu, conditions.world) != (craft, imu, World()):
            return {}
        row = "pid" if agent.startswith("pid") else "sac" if agent.endswith("sac") else None
        row = row if row in self.rows else next(iter(self.labels))
        return {self.labels[row]: self.rows[row]}


def _flat(row: dict[str, Any]) -> dict[str, float]:
    """A list has a value for each axis, and then that for all."""
    flat: dict[str, float] = {}
    for key, value in row.items():
        values = value if isinstance(value, list) else [value]
        flat |= {key + axis: x for axis, x in zip(AXES[-len(values) :], values, strict=True)}
    return flat


RATE, SPIRAL = Study("rate"), Study("spiral")
